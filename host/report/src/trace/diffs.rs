//! Diffs, from the content that was stored with each change.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use reeve_engine::{Config, Overrides};
use reeve_gate::{Keyring, unified_diff};
use reeve_store::Reader;
use reeve_types::{FileChange, FileState, text};

use super::{Detail, Trace};

/// Nobody reads more of one file's change.
const MAX_DIFF_BYTES: usize = 64 << 10;
/// These two keep a long session's trace quick to make and to open.
const MAX_TOTAL_BYTES: usize = 8 << 20;
const MAX_TIME: Duration = Duration::from_secs(5);

/// The latest changes come first, as those are what a long session is opened for.
pub fn fill_in(Trace { session, spans, .. }: &mut Trace, journal: &Reader) {
    let (keyring, started, mut room) = (LazyCell::new(|| keyring(&session.workspace)), Instant::now(), MAX_TOTAL_BYTES);
    for span in spans.iter_mut().rev() {
        let Detail::Files { files, .. } = &mut span.detail else { continue };
        for file in files {
            let diff = match &*keyring {
                _ if room == 0 || started.elapsed() > MAX_TIME => Err("the trace has too many; ask for one turn"),
                None => Err("the configuration cannot be read, so keys could not be masked"),
                Some(keyring) => hunks(&file.states, journal, keyring),
            };
            room = room.saturating_sub(diff.as_ref().map_or(0, String::len));
            file.no_diff = diff.as_ref().err().copied();
            file.diff = diff.ok();
        }
    }
}

/// A snapshot is the file as it was, with any key in it. The workspace may be gone by now.
fn keyring(workspace: &str) -> Option<Keyring> {
    let config = [workspace, "."].into_iter().find_map(|folder| Config::load(folder, &Overrides::default()).ok())?;
    Some(Keyring::new(config.keys()))
}

fn hunks(change: &FileChange, journal: &Reader, keyring: &Keyring) -> Result<String, &'static str> {
    let content = |state: &FileState| match state {
        FileState::Absent => Ok(None),
        FileState::File { digest, .. } => {
            let bytes = journal.blob_within(digest, FileChange::MAX_COMPARED_BYTES).map_err(|_| "it cannot be read")?;
            bytes.map(Some).ok_or("the file is too large")
        }
        FileState::Link { .. } | FileState::Folder { .. } => Err("it is no regular file"),
    };
    let diff = unified_diff("", content(&change.before)?.as_deref(), content(&change.after)?.as_deref());
    let mut hunks = diff.splitn(3, '\n').nth(2).unwrap_or_default().to_owned();
    keyring.scrub(&mut hunks);
    Ok(text::head_and_tail(&hunks, MAX_DIFF_BYTES).into())
}
