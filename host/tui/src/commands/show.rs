//! The commands that only show.

use reeve_engine::Sessions;
use reeve_engine::admin::{Controls, Spent, dollars};
use reeve_types::Entry;
use reeve_types::text::{for_terminal, one_line};

use super::{access, facts, goal, misused, modes, told};
use crate::cards::diff;
use crate::chat::{Chat, Errand, Outcome, as_text};
use crate::clipboard;
use crate::look::{DIM, PLAIN};
use crate::markdown::Code;
use crate::text::{Item, Wrap, lines};
use crate::words::t;

const DIFF_BYTES: usize = 2 << 20;
const OBJECTIVE_CHARACTERS: usize = 80;

pub fn clear(chat: &mut Chat, _: &str) -> Outcome {
    chat.transcript.clear();
    chat.errands.push(Errand::Clear);
    Ok(())
}

fn context(chat: &Chat) -> String {
    let used = chat.controls.totals().context;
    match chat.model.window {
        Some(window) => {
            t!("facts.context_of", used = used, window = window, percent = used.saturating_mul(100) / window.max(1))
        }
        None => t!("facts.context_alone", used = used),
    }
}

fn spent(Spent { usage, cost }: Spent) -> String {
    let cost = cost.map_or_else(|| t!("facts.no_price"), dollars);
    t!("facts.tokens", input = usage.input, cached = usage.cached, output = usage.output, cost = cost)
}

pub fn status(chat: &mut Chat, _: &str) -> Outcome {
    let (id, totals) = (chat.controls.id(), chat.controls.totals());
    let stored =
        Sessions::open().and_then(|sessions| sessions.find(id.as_str())).ok().filter(|stored| stored.id == *id);
    let (agenda, running) =
        (chat.controls.agenda(), chat.controls.tasks().iter().filter(|task| task.exit.is_none()).count());
    let goal = agenda.goal.map(|goal| {
        t!("mode.described", mode = goal::state(&goal), meaning = one_line(&goal.objective, OBJECTIVE_CHARACTERS))
    });
    let rows = [
        ("facts.session", if chat.launch.options.ephemeral { t!("facts.not_stored", id = id) } else { id.to_string() }),
        ("facts.title", stored.map(|stored| stored.title).unwrap_or_default()),
        ("facts.workspace", chat.controls.workspace().display().to_string()),
        ("facts.model", chat.model.name.clone()),
        ("facts.effort", chat.model.effort.unwrap_or_default().into()),
        ("facts.mode", access::describe(chat.controls.authority().mode)),
        ("facts.work", modes::describe(agenda.mode)),
        ("facts.goal", goal.unwrap_or_default()),
        ("facts.tasks", if running > 0 { t!("facts.running", n = running) } else { String::new() }),
        ("facts.sandbox", chat.sandbox.unwrap_or("…").into()),
        ("facts.context", context(chat)),
        ("facts.used", spent(totals.session())),
        ("facts.version", env!("CARGO_PKG_VERSION").into()),
    ];
    facts(chat, rows)
}

pub fn usage(chat: &mut Chat, _: &str) -> Outcome {
    let totals = chat.controls.totals();
    let rows = [
        ("facts.last_turn", spent(totals.turn)),
        ("facts.session", spent(totals.session())),
        ("facts.requests", t!("facts.requests_in", requests = totals.requests, n = totals.turns)),
        ("facts.context", context(chat)),
    ];
    facts(chat, rows)
}

pub fn diff(chat: &mut Chat, which: &str) -> Outcome {
    if !matches!(which, "" | "staged" | "--staged" | "--cached") {
        return Err(misused("diff"));
    }
    let is_staged = !which.is_empty();
    chat.spawn(git_diff(chat.controls.clone(), is_staged), move |chat, items| {
        match items? {
            items if items.is_empty() => {
                chat.transcript.say(&if is_staged { t!("diff.none_staged") } else { t!("diff.none") })
            }
            items => chat.transcript.answer(items),
        }
        Ok(())
    });
    Ok(())
}

async fn git_diff(controls: Controls, is_staged: bool) -> Result<Vec<Item>, String> {
    let text =
        controls.git_diff(is_staged, DIFF_BYTES).await.map_err(|problem| t!("diff.failed", problem = problem))?;
    // No line of a hunk begins so, and the names that follow say as much.
    let is_noise = |line: &&str| {
        ["diff --git ", "index ", "new file mode 100644", "deleted file mode "]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let mut items = diff::of_change(&text.split_inclusive('\n').filter(|line| !is_noise(line)).collect::<String>());
    items.extend((text.len() > DIFF_BYTES).then(|| Item::words(t!("diff.cut"), DIM)));
    Ok(items)
}

/// The last, with no number.
fn numbered_code<'a>(chat: &'a Chat, command: &str, number: &str) -> Result<&'a Code, String> {
    let number = if number.is_empty() {
        chat.codes.len()
    } else {
        number.trim_start_matches('#').parse().map_err(|_| misused(command))?
    };
    number
        .checked_sub(1)
        .and_then(|index| chat.codes.get(index))
        .ok_or_else(|| t!("reply.no_code", n = chat.codes.len()))
}

pub fn code(chat: &mut Chat, number: &str) -> Outcome {
    let code = numbered_code(chat, "code", number)?.clone();
    chat.spawn_blocking(
        move || code.whole(),
        |chat, items| {
            chat.transcript.answer(items);
            Ok(())
        },
    );
    Ok(())
}

pub fn copy(chat: &mut Chat, number: &str) -> Outcome {
    let mut text = String::new();
    if number.is_empty() {
        let note = |entry| match entry {
            Entry::Assistant(reply) if !reply.text().trim().is_empty() => text = reply.text(),
            _ => {}
        };
        chat.controls.transcript(note).map_err(told)?;
    } else {
        text.clone_from(&numbered_code(chat, "copy", number)?.text);
    }
    // It may well be pasted into a terminal.
    let text = for_terminal(&text);
    if text.is_empty() {
        return Err(t!("copy.nothing"));
    }
    chat.errands.push(Errand::Write(clipboard::request(&text)));
    let count = text.lines().count();
    chat.spawn(async move { clipboard::copy(&text).await }, move |chat, is_sure| {
        chat.transcript.say(&t!(if is_sure { "copy.done" } else { "copy.asked" }, n = count));
        Ok(())
    });
    Ok(())
}

pub fn raw(chat: &mut Chat, _: &str) -> Outcome {
    let mut texts = Vec::new();
    chat.controls.transcript(|entry| texts.extend(as_text(&entry))).map_err(told)?;
    match texts.is_empty() {
        true => chat.transcript.say(&t!("raw.empty")),
        false => chat.transcript.answer(lines(&texts.join("\n\n"), PLAIN, Wrap::Verbatim)),
    }
    Ok(())
}
