//! The approval mode, the rules and the folders.

use reeve_engine::admin::FolderKind;
use reeve_engine::{AddedFolder, Mode, WorkMode};

use super::{told, unquoted};
use crate::chat::{Chat, Outcome};
use crate::look::{DIM, PLAIN};
use crate::picker::{Choice, Picker};
use crate::text::Item;
use crate::words::t;

const MODES: [(Mode, &str); 4] = [
    (Mode::ReadOnly, "mode.read_only"),
    (Mode::Ask, "mode.ask"),
    (Mode::Auto, "mode.auto"),
    (Mode::Allow, "mode.allow"),
];

pub fn describe(mode: Mode) -> String {
    MODES
        .iter()
        .filter(|known| known.0 == mode)
        .map(|known| t!("mode.described", mode = mode, meaning = t!(known.1)))
        .collect()
}

pub fn permissions(chat: &mut Chat, mode: &str) -> Outcome {
    if !mode.is_empty() {
        return set_mode(chat, mode);
    }
    let lines = chat.controls.in_force().into_iter().filter(|line| line.section != "folders");
    let rules: Vec<[String; 3]> =
        lines.map(|line| [format!("{}.{}", line.section, line.key), line.value, line.source]).collect();
    let now = chat.controls.authority().mode;
    let mut items = vec![Item::words(t!("mode.now", mode = describe(now)), PLAIN)];
    items.push(if rules.is_empty() {
        Item::words(t!("mode.no_rules"), DIM)
    } else {
        Item::columns([DIM, PLAIN, DIM], rules)
    });
    chat.transcript.answer(items);

    let mut modes = MODES.to_vec();
    modes.sort_by_key(|(mode, _)| *mode != now);
    let choices = modes.into_iter().map(|(mode, key)| Choice::new(mode.to_string(), t!(key))).collect();
    chat.pick(Picker::new(t!("mode.title"), choices), set_mode);
    Ok(())
}

fn set_mode(chat: &mut Chat, name: &str) -> Outcome {
    if name.parse::<WorkMode>().is_ok() {
        return Err(t!("mode.is_work", name = name));
    }
    let mode: Mode = name.parse()?;
    if chat.launch.options.permissions.mode == Some(Mode::ReadOnly) && mode != Mode::ReadOnly {
        return Err(t!("mode.fixed"));
    }
    chat.controls.set_mode(mode).map_err(told)?;
    chat.choices.mode = Some(mode);
    chat.transcript.say(&t!("mode.now", mode = describe(mode)));
    if mode != Mode::ReadOnly && chat.controls.agenda().mode == WorkMode::Plan {
        chat.transcript.note(&t!("work.leave_plan"));
    }
    Ok(())
}

fn access(is_writable: bool) -> String {
    if is_writable { t!("dirs.write") } else { t!("dirs.read") }
}

pub fn add_dir(chat: &mut Chat, written: &str) -> Outcome {
    let Ok(folder) = unquoted(written).parse::<AddedFolder>();
    let path = chat.controls.add_folder(&folder, "/add-dir").map_err(told)?;
    chat.transcript.say(&t!("dirs.added", path = path.display(), access = access(folder.is_writable)));
    chat.choices.folders.push((path, Some(folder.is_writable)));
    Ok(())
}

pub fn rm_dir(chat: &mut Chat, written: &str) -> Outcome {
    let path = chat.controls.remove_folder(&unquoted(written)).map_err(told)?;
    chat.transcript.say(&t!("dirs.removed", path = path.display()));
    chat.choices.folders.push((path, None));
    Ok(())
}

pub fn dirs(chat: &mut Chat, _: &str) -> Outcome {
    let authority = chat.controls.authority();
    // One for a turn is dropped only when the next begins.
    let folders = authority.folders.iter().filter(|folder| folder.kind != FolderKind::ForTurn || chat.work.is_some());
    let rows = folders.map(|folder| {
        let source = match folder.kind {
            FolderKind::Workspace => t!("dirs.workspace"),
            FolderKind::Dependencies => t!("dirs.dependencies"),
            FolderKind::Skills => t!("dirs.skills"),
            FolderKind::Added | FolderKind::ForTurn => folder.source.clone(),
        };
        [folder.path.display().to_string(), access(folder.is_writable), source]
    });
    let table = Item::columns([PLAIN, PLAIN, DIM], rows);
    chat.transcript.answer(vec![table]);
    Ok(())
}
