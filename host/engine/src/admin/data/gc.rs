//! Deleting old sessions, and what nothing uses any more.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use reeve_store::{Family, STAGING_FOLDER, Store};
use reeve_types::Digest;
use serde::Serialize;

use super::Data;
use super::progress::Watcher;
use super::usage::size;
use crate::Error;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const CHAT_DAYS: u32 = 180;
const OTHER_DAYS: u32 = 30;
/// Code that was not read for so long is of a plugin or a release that is gone.
const CODE_DAYS: u32 = 30;
/// Sessions for one transaction, during which no other Reeve can write. Each takes an open file.
const BATCH: usize = 100;

/// How long a session is kept after its last turn.
#[derive(Clone, Copy)]
pub enum Keep {
    For(Duration),
    ByRetention,
}

#[derive(Default, Serialize)]
pub struct Collected {
    pub applied: bool,
    /// Those that are deleted, or would be.
    pub sessions: Vec<Family>,
    /// Old enough, and kept.
    pub kept_pinned: usize,
    pub kept_in_use: usize,
    /// Compiled code, and what a process that died had left.
    pub stale_files: usize,
    /// Of the sessions and the files.
    pub bytes: u64,
}

impl Data {
    /// Only says what would go, unless it `applies`.
    pub fn collect(&self, keep: Keep, applies: bool, watcher: &dyn Watcher) -> Result<Collected, Error> {
        let (mut collected, mut stale) = (Collected { applied: applies, ..Collected::default() }, self.stale_code());
        // While it is open, no restore is at work.
        let store = self.store()?;
        if let Some(store) = &store {
            for family in store.families()?.into_iter().filter(|family| keep.has_ended_for(family)) {
                match family {
                    _ if family.pinned => collected.kept_pinned += 1,
                    _ if store.is_busy(&family) => collected.kept_in_use += 1,
                    family => collected.sessions.push(family),
                }
            }
            let locks = store.stale_locks();
            collected.stale_files += locks.len();
            stale.extend(Some(self.home.root().join(STAGING_FOLDER)).filter(|folder| folder.exists()));
            if applies {
                let deleted = delete(store, &collected.sessions, watcher)?;
                collected.kept_in_use += collected.sessions.len() - deleted.len();
                collected.sessions = deleted;
                locks.into_iter().for_each(|id| drop(store.log(id)));
            }
        }
        collected.bytes = collected.sessions.iter().map(|family| family.bytes).sum();
        for path in stale {
            let bytes = size(&path);
            if !applies || fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).is_ok() {
                collected.stale_files += 1;
                collected.bytes += bytes;
            }
        }
        Ok(collected)
    }

    fn stale_code(&self) -> Vec<PathBuf> {
        let is_old = |time: SystemTime| time.elapsed().is_ok_and(|age| age > DAY * CODE_DAYS);
        let is_stale =
            |file: fs::Metadata| file.is_file() && [file.accessed(), file.modified()].into_iter().flatten().all(is_old);
        let files = self.home.cache().join("code").read_dir().into_iter().flatten().flatten();
        files.filter(|file| is_cached(file) && file.metadata().is_ok_and(is_stale)).map(|file| file.path()).collect()
    }
}

/// `REEVE_CACHE_DIR` may name a folder whose `code` has the user's own files too.
fn is_cached(file: &fs::DirEntry) -> bool {
    let name = file.file_name().into_string().unwrap_or_default();
    let is_unfinished = name.strip_prefix(".tmp").is_some_and(|random| random.len() == 6 && !random.contains('.'));
    is_unfinished || name.split_once('-').is_some_and(|(digest, _)| digest.parse::<Digest>().is_ok())
}

impl Keep {
    fn has_ended_for(self, family: &Family) -> bool {
        let kept = match self {
            Self::For(duration) => duration,
            Self::ByRetention => DAY * if family.origin == "chat" { CHAT_DAYS } else { OTHER_DAYS },
        };
        Duration::try_from(Timestamp::now().duration_since(family.updated)).is_ok_and(|age| age > kept)
    }
}

fn delete(store: &Store, families: &[Family], watcher: &dyn Watcher) -> Result<Vec<Family>, Error> {
    let bytes = |families: &[Family]| families.iter().map(|family| family.bytes).sum();
    let mut deleted = Vec::new();
    if !families.is_empty() {
        watcher.begin("Deleting sessions", bytes(families));
        for batch in families.chunks(BATCH) {
            deleted.extend(store.delete_families(batch)?);
            watcher.advance(bytes(batch));
        }
        store.release_space()?;
    }
    Ok(deleted)
}
