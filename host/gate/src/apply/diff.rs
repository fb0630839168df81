//! A plan as the user is shown it, made from the bytes that will be written.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use reeve_broker::files::{Operation, Step};
use reeve_policy::Authority;
use reeve_types::{ChangedFile, FileState, text};
use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;

use super::plan::{Edit, Plan};
use crate::Keyring;
use crate::snapshot::Snapshot;

/// After this the diff is still true, but may be longer than it need be.
const DIFF_TIME: Duration = Duration::from_secs(1);
const CONTEXT_LINES: usize = 3;
/// Beyond this, old and new texts together are more than an editor should be sent.
const MAX_WHOLE_BYTES: usize = 2 << 20;

pub fn describe(plan: &Plan, authority: &Authority) -> String {
    // A line break in a name could pass for a line of the diff.
    let name = |path: &Path| authority.display(path).replace('\n', "\\n");
    let describe = |Step { path, operation }: &Step| {
        let origin = origin(plan, path);
        let before = match plan.edits.iter().find(|edit| Some(&edit.place) == origin) {
            Some(Edit { before, .. }) => before,
            None => &Snapshot::ABSENT,
        };
        let new = match (operation, &before.state) {
            (Operation::MoveTo(to), _) => return format!("rename from {}\nrename to {}\n", name(path), name(to)),
            (Operation::Write { content, .. }, _) => Some(&content[..]),
            (_, FileState::Link { .. }) => return format!("remove the link {}\n", name(path)),
            _ => None,
        };
        unified(&name(path), before.content.as_deref(), new)
    };
    plan.steps.iter().map(describe).collect()
}

/// `None` unless they say all of the plan, since the user may approve it by them.
pub fn whole_texts(plan: &Plan, keyring: &Keyring) -> Option<Vec<ChangedFile>> {
    let mut room = MAX_WHOLE_BYTES;
    let mut text_of = |bytes: &[u8]| {
        room = room.checked_sub(bytes.len())?;
        let mut text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))?.to_owned();
        keyring.scrub(&mut text);
        Some(text)
    };
    let changed = |Step { path, operation }: &Step| {
        let (before, mut file) = (&plan.edits.iter().find(|edit| edit.place == *path)?.before, ChangedFile::default());
        file.path.clone_from(path);
        if before.state != FileState::Absent {
            file.old = Some(text_of(before.content.as_deref()?)?);
        }
        match operation {
            Operation::Write { content, .. } => file.new = Some(text_of(content)?),
            Operation::Remove => {}
            _ => return None,
        }
        Some(file)
    };
    plan.steps.iter().map(changed).collect()
}

/// Where the file that a write to `path` replaces is now. `None` if it is moved away first.
fn origin<'a>(plan: &'a Plan, path: &'a PathBuf) -> Option<&'a PathBuf> {
    let moved = plan.steps.iter().find_map(|step| match &step.operation {
        Operation::MoveTo(to) if to == path => Some(Some(&step.path)),
        Operation::MoveTo(_) if step.path == *path => Some(None),
        _ => None,
    });
    moved.unwrap_or(Some(path))
}

pub fn unified(name: &str, old: Option<&[u8]>, new: Option<&[u8]>) -> String {
    let side = |content: Option<&[u8]>| if content.is_some() { name } else { "/dev/null" };
    let header = format!("--- {}\n+++ {}\n", side(old), side(new));
    let [old, new] = [old, new].map(Option::unwrap_or_default);
    // A script with one NUL in it still runs, so only what is plainly no text is summed up.
    let is_binary = |bytes: &[u8]| std::str::from_utf8(bytes).is_err() && text::decode(bytes).contains('\0');
    if is_binary(new) || (new.is_empty() && is_binary(old)) {
        return format!("{header}binary content: {} bytes become {} bytes\n", old.len(), new.len());
    }
    let readable = |bytes| std::str::from_utf8(bytes).map_or_else(|_| text::decode(bytes), Into::into);
    let (old, new) = (readable(old), readable(new));
    // Only a newline ends a line here, so that a lone CR cannot start one without its mark.
    let [old, new] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    header + &hunks(&old, &new)
}

/// `similar::TextDiff` would bring every algorithm into the binary, which is half a megabyte.
fn hunks(old: &[&str], new: &[&str]) -> String {
    let mut steps = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) =
        myers::diff_deadline(&mut steps, old, 0..old.len(), new, 0..new.len(), Some(Instant::now() + DIFF_TIME));
    let mut text = String::new();
    let hunks = similar::group_diff_ops(steps.into_inner().into_inner().into_ops(), CONTEXT_LINES);
    for hunk in hunks.iter().filter(|hunk| !hunk.is_empty()) {
        text += &format!("{}\n", UnifiedHunkHeader::new(hunk));
        for change in hunk.iter().flat_map(|step| step.iter_changes(old, new)) {
            let end = if change.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            text += &format!("{}{}{end}", change.tag(), change.value());
        }
    }
    text
}
