//! `/memory`, `/remember` and `/forget`.

use reeve_engine::Error;
use reeve_engine::admin::{Chore, Lint, Memories, line_of, moment};
use reeve_types::memory::{Fields, Memory, Scope};
use reeve_types::text::one_line;

use super::{facts, first_word, misused, told};
use crate::cards::diff;
use crate::chat::{Chat, Outcome, revision_news};
use crate::look::{ACCENT, DIM, PLAIN};
use crate::picker::{Choice, Picker};
use crate::text::Item;
use crate::words::{self, t};

const MOST_LISTED: usize = 50;
const GIST_CHARACTERS: usize = 160;

pub fn memory(chat: &mut Chat, arguments: &str) -> Outcome {
    match arguments {
        "" => aside(chat, |memories| Ok((memories.find("", usize::MAX)?, memories.places()?)), overview),
        "lint" => aside(chat, Memories::lint, lint),
        "consolidate" if chat.work.is_some() => {
            chat.put_off("memory", arguments);
            Ok(())
        }
        "consolidate" => consolidate(chat),
        "review" => review(chat),
        "revert" => aside(chat, Memories::revert, |chat, (revision, kept)| {
            kept.iter().for_each(|id| chat.transcript.warn(&t!("memory.kept", id = id)));
            chat.transcript.say(&t!("memory.reverted", n = revision.changes.len()));
            Ok(())
        }),
        _ => look_up(chat, arguments, |chat, found, is_named| match found {
            [entry] if is_named => show(chat, entry),
            _ => {
                chat.transcript.answer(vec![table(found)]);
                Ok(())
            }
        }),
    }
}

pub fn remember(chat: &mut Chat, arguments: &str) -> Outcome {
    let (scope, text) = match (first_word(arguments), arguments.strip_suffix(" --user")) {
        (("--user", ""), _) => return Err(misused("remember")),
        (("--user", text), _) | (_, Some(text)) => (Scope::User, text),
        _ => (Scope::Project, arguments),
    };
    let fields = Fields { body: Some(text.into()), ..Fields::default() };
    aside(
        chat,
        move |memories| memories.add(scope, fields),
        |chat, (entry, was_cleaned)| {
            if was_cleaned {
                chat.transcript.warn(&t!("memory.cleaned"));
            }
            chat.transcript.say(&t!("memory.remembered", id = entry.id));
            Ok(())
        },
    )
}

/// Words may find another entry than was meant, so only an id needs no picking.
pub fn forget(chat: &mut Chat, arguments: &str) -> Outcome {
    look_up(chat, arguments, |chat, found, is_named| {
        if is_named {
            return remove(chat, &found[0].id);
        }
        let choices = found.iter().map(|entry| Choice::new(entry.id.clone(), gist(entry))).collect();
        chat.pick(Picker::new(t!("memory.which"), choices), remove);
        if chat.has_screen() { Ok(()) } else { Err(t!("memory.name_one")) }
    })
}

fn remove(chat: &mut Chat, id: &str) -> Outcome {
    let ids = [id.to_owned()];
    aside(
        chat,
        move |memories| memories.remove(&ids),
        |chat, removed| {
            removed
                .iter()
                .for_each(|entry| chat.transcript.say(&t!("memory.forgot", id = entry.id, text = gist(entry))));
            Ok(())
        },
    )
}

/// `then` gets one entry at least, and whether `text` was its id.
fn look_up(
    chat: &mut Chat,
    text: &str,
    then: impl FnOnce(&mut Chat, &[Memory], bool) -> Outcome + Send + 'static,
) -> Outcome {
    let text = text.to_owned();
    let find = move |memories: &Memories| match memories.get(&text) {
        Ok(entry) => Ok((vec![entry], true)),
        Err(_) => Ok((memories.find(&text, MOST_LISTED)?, false)),
    };
    aside(
        chat,
        find,
        |chat, (found, is_named)| {
            if found.is_empty() { Err(t!("memory.no_match")) } else { then(chat, &found, is_named) }
        },
    )
}

fn overview(chat: &mut Chat, (all, places): (Vec<Memory>, Option<[std::path::PathBuf; 2]>)) -> Outcome {
    let mut items = vec![if all.is_empty() { Item::words(t!("memory.none"), PLAIN) } else { table(&all) }];
    let more = all.len().saturating_sub(MOST_LISTED);
    items.extend((more > 0).then(|| Item::words(t!("memory.more", n = more), DIM)));
    let places = places.map(|places| places.map(|place| words::with_tilde(&place)));
    items.extend(places.map(|[user, project]| Item::words(t!("memory.places", user = user, project = project), DIM)));
    chat.transcript.answer(items);
    Ok(())
}

fn show(chat: &mut Chat, entry: &Memory) -> Outcome {
    let rows = [
        ("memory.under", entry.heading.clone()),
        ("memory.title", entry.title.clone()),
        ("memory.kind", entry.kind.as_str().into()),
        ("memory.applies_when", entry.applies_when.join(", ")),
        ("memory.updated", entry.updated.map(moment).unwrap_or_default()),
        ("memory.file", entry.file.as_deref().map(words::with_tilde).unwrap_or_default()),
    ];
    facts(chat, rows).map(|()| chat.transcript.say(&entry.body))
}

fn lint(chat: &mut Chat, lint: Lint) -> Outcome {
    let duplicates = lint.duplicates.iter().map(|group| [t!("memory.duplicate"), group.ids.join(", ")]);
    let conflicts = lint.conflicts.iter().map(|conflict| [t!("memory.conflict"), conflict.ids.join(", ")]);
    let stale = lint.stale.iter().map(|stale| [t!("memory.stale"), stale.id.clone()]);
    let findings = Item::columns([DIM, PLAIN], duplicates.chain(conflicts).chain(stale).take(MOST_LISTED));
    let total = Item::words(t!("memory.linted", entries = lint.entries, n = lint.findings()), PLAIN);
    chat.transcript.answer((lint.findings() > 0).then_some(findings).into_iter().chain([total]).collect());
    Ok(())
}

fn consolidate(chat: &mut Chat) -> Outcome {
    let Some(work) = chat.idle_session()?.memory_work(Chore::Consolidate).map_err(told)? else { return Ok(()) };
    chat.transcript.note(&t!("memory.consolidating"));
    chat.spawn(work.run(), |chat, revised| {
        revised.left_out.iter().for_each(|why| chat.transcript.warn(why));
        revised.error.map_or(Ok(()), Err)?;
        chat.transcript.say(&revised.revisions.first().map_or_else(|| t!("memory.unchanged"), revision_news));
        Ok(())
    });
    Ok(())
}

fn review(chat: &mut Chat) -> Outcome {
    let memories = chat.controls.memories().map_err(told)?;
    let revisions = memories.revisions();
    // The latest comes last, where the eye is.
    for revision in revisions.iter().rev() {
        let diffs: String = revision.changes.iter().map(|change| memories.diff(change)).collect();
        let time = Item::words(moment(revision.time), DIM);
        chat.transcript.answer([time].into_iter().chain(diff::items(&diffs)).collect());
    }
    chat.transcript.say(&revision_news(revisions.first().ok_or_else(|| t!("memory.no_revision"))?));
    Ok(())
}

fn table(entries: &[Memory]) -> Item {
    Item::columns([ACCENT, PLAIN], entries.iter().take(MOST_LISTED).map(|entry| [entry.id.clone(), gist(entry)]))
}

fn gist(entry: &Memory) -> String {
    one_line(&line_of(entry), GIST_CHARACTERS)
}

/// A backend may be slow, and the keys must stay alive.
fn aside<T: Send + 'static>(
    chat: &mut Chat,
    work: impl FnOnce(&Memories) -> Result<T, Error> + Send + 'static,
    then: impl FnOnce(&mut Chat, T) -> Outcome + Send + 'static,
) -> Outcome {
    let memories = chat.controls.memories().map_err(told)?;
    chat.spawn_blocking(move || work(&memories), |chat, done| then(chat, done.map_err(told)?));
    Ok(())
}
