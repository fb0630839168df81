//! Where the room goes, and winning some back.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use reeve_store::{Census, DATABASE_FILE, Family, LOCKS_FOLDER, WAL_FILE};
use serde::Serialize;

use super::Data;
use super::progress::Watcher;
use crate::Error;

const LARGEST: usize = 10;

#[derive(Default, Serialize)]
pub struct Usage {
    pub home: String,
    /// Of all the parts.
    pub bytes: u64,
    /// The home's files and folders, and the cache wherever it is. The largest come first, here and below.
    pub parts: Vec<Share>,
    pub database: Census,
    /// What the database is made of.
    pub content: Vec<Share>,
    /// The sessions, by workspace.
    pub workspaces: Vec<Share>,
    pub largest_sessions: Vec<Family>,
}

#[derive(Serialize)]
pub struct Share {
    pub name: String,
    pub bytes: u64,
}

#[derive(Default, Serialize)]
pub struct Vacuumed {
    pub bytes_before: u64,
    pub bytes_after: u64,
    /// It is not while a session runs, which would have to wait.
    pub rebuilt: bool,
}

impl Data {
    pub fn usage(&self) -> Result<Usage, Error> {
        let (home, cache) = (self.home.root(), self.home.cache());
        let entries = home.read_dir().into_iter().flatten().flatten().filter(|entry| entry.path() != cache);
        let parts = entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), size(&entry.path())));
        // The database's other files are bookkeeping, of a few bytes or only while it is open.
        let parts =
            parts.filter(|(name, _)| name == WAL_FILE || !(name.starts_with("reeve.db-") || name == LOCKS_FOLDER));
        let parts = shares(parts.chain([("cache".into(), size(cache))]).collect());
        let bytes = parts.iter().map(|part| part.bytes).sum();
        let mut usage = Usage { home: home.display().to_string(), bytes, parts, ..Usage::default() };
        if let Some(store) = self.store()? {
            let mut families = store.families()?;
            usage.workspaces = shares(families.iter().map(|family| (family.workspace.clone(), family.bytes)).collect());
            families.sort_by_key(|family| Reverse(family.bytes));
            families.truncate(LARGEST);
            (usage.database, usage.content) = (store.census()?, shares(store.content_sizes()?));
            usage.largest_sessions = families;
        }
        Ok(usage)
    }

    /// Checks the database, and makes it as small as it can be.
    pub fn vacuum(&self, watcher: &dyn Watcher) -> Result<Vacuumed, Error> {
        let Some(store) = self.store()? else { return Ok(Vacuumed::default()) };
        let bytes_before = self.database_bytes();
        watcher.begin("Checking the database", bytes_before);
        store.check()?;
        let rebuilt = store.running().is_empty();
        watcher.begin("Shrinking the database", bytes_before);
        if rebuilt {
            store.rebuild()?;
        }
        store.release_space()?;
        Ok(Vacuumed { bytes_before, bytes_after: self.database_bytes(), rebuilt })
    }

    fn database_bytes(&self) -> u64 {
        [DATABASE_FILE, WAL_FILE].iter().map(|name| size(&self.home.root().join(name))).sum()
    }
}

/// Adds up those of one name, and drops the empty ones.
fn shares(sizes: Vec<(String, u64)>) -> Vec<Share> {
    let mut sums = BTreeMap::<String, u64>::new();
    sizes.into_iter().filter(|(_, bytes)| *bytes > 0).for_each(|(name, bytes)| *sums.entry(name).or_default() += bytes);
    let mut shares = Vec::from_iter(sums.into_iter().map(|(name, bytes)| Share { name, bytes }));
    shares.sort_by_key(|share| Reverse(share.bytes));
    shares
}

/// Of a file, or of all below a folder. No link is followed.
pub(super) fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(folder) if folder.is_dir() => {
            path.read_dir().into_iter().flatten().flatten().map(|entry| size(&entry.path())).sum()
        }
        file => file.map_or(0, |file| file.len()),
    }
}
