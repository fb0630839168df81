//! Which sessions are changing files, or died doing so.
//!
//! A mark is an empty file beside the session's lock. Listing that folder costs a new session
//! next to nothing, where searching the logs would cost more with each one.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use reeve_types::SessionId;

use crate::{Log, Store};

/// No session's id has a `+`.
const SUFFIX: &str = "+changing";

/// Removed when it is dropped, and so left only by a process that dies.
pub struct ChangeMark(PathBuf);

impl Drop for ChangeMark {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

impl Log {
    /// Without a mark, a change that is cut short is still found when its own session is resumed.
    pub fn mark_change(&self) -> Option<ChangeMark> {
        let path = self.store.locks.as_ref()?.join(format!("{}{SUFFIX}", self.id()));
        File::options().append(true).create(true).mode(0o600).open(&path).ok().map(|_| ChangeMark(path))
    }
}

impl Store {
    pub(crate) fn has_change_mark(&self, id: &SessionId) -> bool {
        self.locks.as_ref().is_some_and(|folder| folder.join(format!("{id}{SUFFIX}")).exists())
    }

    /// Takes the workspace's sessions that have a mark and no process. Each mark goes before its lock.
    pub fn unfinished(&self, workspace: &str) -> Vec<(ChangeMark, Log)> {
        let take = |entry: fs::DirEntry| {
            let id: SessionId = entry.file_name().to_str()?.strip_suffix(SUFFIX)?.parse().ok()?;
            let stored = self.sessions_named(&id).ok()?.into_iter().find(|stored| stored.id == id);
            // The mark of a deleted session is anybody's to drop.
            let log = stored.is_none_or(|stored| stored.workspace == workspace).then(|| self.log(id).ok())??;
            Some((ChangeMark(entry.path()), log))
        };
        self.locks.iter().flat_map(fs::read_dir).flatten().flatten().filter_map(take).collect()
    }
}
