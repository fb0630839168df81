//! Starting, resuming and undoing.

use std::num::NonZeroUsize;
use std::path::Path;

use reeve_engine::admin::{Checkpoint, moment};
use reeve_engine::{Error, Filter, SessionChoice, SessionSummary, Sessions, Undone};
use reeve_types::text::one_line;

use super::{misused, told};
use crate::Ending;
use crate::chat::{Chat, Outcome};
use crate::look::{ACCENT, DIM, NOTABLE, PLAIN};
use crate::picker::{Choice, Picker};
use crate::text::Item;
use crate::words::{self, t};

const SHOWN_CHECKPOINTS: usize = 30;
const SHOWN_FILES: usize = 5;

pub fn exit(chat: &mut Chat, _: &str) -> Outcome {
    chat.ending = Some(Ending::Quit);
    Ok(())
}

pub fn new(chat: &mut Chat, _: &str) -> Outcome {
    chat.switch_session(SessionChoice::New)
}

pub fn resume(chat: &mut Chat, name: &str) -> Outcome {
    let sessions = Sessions::open().map_err(told)?;
    let mut filter = Filter::default();
    filter.workspace = Some(chat.controls.workspace().into());
    let all = || sessions.list(&filter).map_err(told);
    let is_this = |session: &SessionSummary| session.id == *chat.controls.id();
    let session = match name {
        "" => {
            let choice = |session: &SessionSummary| {
                let when = if is_this(session) { t!("session.current") } else { moment(session.updated) };
                let when = if session.pinned { t!("session.pinned", when = when) } else { when };
                Choice::new(&session.title, t!("session.detail", when = when, n = session.turns, id = session.id))
                    .worth(session.id.as_str())
            };
            let choices: Vec<Choice> = all()?.iter().map(choice).collect();
            match choices.is_empty() {
                true => chat.transcript.say(&t!("session.none")),
                false => {
                    chat.pick(Picker::new(t!("session.title"), choices), |chat, id| super::run(chat, "resume", id))
                }
            }
            return Ok(());
        }
        "latest" => {
            let others = all()?.into_iter().filter(|session| !is_this(session));
            others.max_by_key(|session| session.updated).ok_or_else(|| t!("session.none"))?
        }
        name => sessions.find(name).map_err(told)?,
    };
    match () {
        () if is_this(&session) => Err(t!("session.already")),
        () if chat.launch.options.ephemeral => Err(t!("session.ephemeral")),
        () if chat.has_screen()
            && !chat.launch.options.allows_move
            && Path::new(&session.workspace) != chat.controls.workspace() =>
        {
            offer_move(chat, &session);
            Ok(())
        }
        () => chat.switch_session(SessionChoice::Resume(session.id.to_string())),
    }
}

fn offer_move(chat: &mut Chat, session: &SessionSummary) {
    let title = t!("session.elsewhere", workspace = words::with_tilde(Path::new(&session.workspace)));
    let choices = vec![
        Choice::new(t!("session.stay"), "").worth(""),
        Choice::new(t!("session.move"), "").worth(session.id.as_str()),
    ];
    chat.pick(Picker::new(title, choices), |chat, id| {
        chat.launch.options.allows_move = true;
        let outcome = if id.is_empty() { Ok(()) } else { chat.switch_session(SessionChoice::Resume(id.into())) };
        chat.launch.options.allows_move = false;
        outcome
    });
}

pub fn rename(chat: &mut Chat, title: &str) -> Outcome {
    chat.idle_session()?.rename(title).map_err(told)?;
    chat.transcript.say(&t!("session.renamed", title = one_line(&chat.controls.without_keys(title), 80)));
    Ok(())
}

pub fn checkpoints(chat: &mut Chat, _: &str) -> Outcome {
    let all = chat.controls.checkpoints().map_err(told)?;
    let row = |(Checkpoint { prompt, time_ms, files, commands }, number): (&Checkpoint, usize)| {
        let mut changes: Vec<String> =
            files.iter().take(SHOWN_FILES).map(|file| chat.controls.display(Path::new(file))).collect();
        changes.extend((files.len() > SHOWN_FILES).then(|| t!("undo.more_files", n = files.len() - SHOWN_FILES)));
        changes.extend((*commands > 0).then(|| t!("undo.commands", n = commands)));
        let time = moment(jiff::Timestamp::from_millisecond(*time_ms).unwrap_or_default());
        [
            number.to_string(),
            time,
            prompt.clone(),
            if changes.is_empty() { t!("undo.no_changes") } else { changes.join(", ") },
        ]
    };
    let table = Item::columns([ACCENT, DIM, PLAIN, DIM], all.iter().zip(1..).take(SHOWN_CHECKPOINTS).map(row));
    match all.is_empty() {
        true => chat.transcript.say(&t!("undo.no_turns")),
        false => chat.transcript.answer(vec![table, Item::words(t!("undo.how"), DIM)]),
    }
    Ok(())
}

/// With no number it goes back to before the last change, past any turns that only talked.
pub fn undo(chat: &mut Chat, arguments: &str) -> Outcome {
    let (flags, numbers): (Vec<&str>, Vec<&str>) = arguments.split_whitespace().partition(|word| *word == "--force");
    let all = chat.controls.checkpoints().map_err(told)?;
    let turns = match numbers[..] {
        [] => all.iter().position(|turn| !turn.files.is_empty()).ok_or_else(|| t!("undo.nothing"))? + 1,
        [number] => number.parse::<NonZeroUsize>().map_err(|_| misused("undo"))?.get(),
        _ => return Err(misused("undo")),
    };
    if turns > all.len() {
        return Err(t!("undo.too_many", n = all.len()));
    }
    let undone = chat.idle_session()?.undo(turns, !flags.is_empty()).map_err(|error| match error {
        Error::Changed(files) => t!("undo.changed", files = files.join("\n  "), n = turns),
        other => told(other),
    })?;
    chat.transcript.answer(describe(&undone));
    undone.warnings.iter().for_each(|warning| chat.transcript.warn(warning));
    Ok(())
}

fn describe(undone: &Undone) -> Vec<Item> {
    let lists = [
        ("undo.restored", &undone.restored, PLAIN),
        ("undo.removed", &undone.removed, PLAIN),
        ("undo.kept_command", &undone.commands, NOTABLE),
        ("undo.kept_file", &undone.changed_by_commands, NOTABLE),
        ("undo.kept_request", &undone.requests, NOTABLE),
    ];
    let lines = lists.into_iter().flat_map(|(key, list, style)| {
        list.iter().map(move |what| Item::words(t!(key, what = one_line(what, 200)), style).marked("  ", PLAIN))
    });
    let outcome = if undone.restored.is_empty() && undone.removed.is_empty() { "undo.unchanged" } else { "undo.done" };
    [Item::words(t!(outcome, n = undone.turns), PLAIN)].into_iter().chain(lines).collect()
}
