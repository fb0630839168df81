//! What a restore changes in a home. A file that is the same is not touched, nor is one that no backup holds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::Path;

use reeve_store::{DATABASE_FILE, WAL_FILE};
use reeve_types::Digest;
use serde::Serialize;

use super::contents::Contents;
use super::survey::CONFIG_FILE;
use super::{create_folder, sync_folder};

#[derive(Default, Serialize)]
pub struct Changes {
    pub added: Vec<String>,
    pub replaced: Vec<String>,
    pub removed: Vec<String>,
    /// Links that give way, since nothing is written through one. What they lead to stays.
    pub unlinked: BTreeSet<String>,
}

impl Changes {
    pub(super) fn between(home: &Path, present: &Contents, wanted: &Contents) -> Self {
        // The settings were there when the backup was made, so their absence from it is no reason to remove them.
        let keeps_config = !wanted.has(CONFIG_FILE) && wanted.left_out.iter().any(|part| part.path == CONFIG_FILE);
        let (mut present, wants_database, wanted) = (digests(present), wanted.has(DATABASE_FILE), digests(wanted));
        if keeps_config {
            present.remove(CONFIG_FILE);
        }
        let differs = |name: &&str| present.get(name) != wanted.get(name);
        let names = present.keys().chain(wanted.keys()).copied();
        let mut changes = Self::default();
        changes.unlinked.extend(names.filter(differs).chain([DATABASE_FILE]).filter_map(|name| first_link(home, name)));
        let is_unlinked = |name: &&str| first_link(home, name).is_some_and(|link| changes.unlinked.contains(&link));
        let placed = wanted.keys().copied().filter(|name| differs(name) || is_unlinked(name));
        (changes.replaced, changes.added) = placed
            .chain(wants_database.then_some(DATABASE_FILE))
            .map(String::from)
            .partition(|name| home.join(name).exists());
        let loses_database = !wants_database && home.join(DATABASE_FILE).exists();
        let removed = present.keys().copied().filter(|name| !wanted.contains_key(name));
        changes.removed = removed.chain(loses_database.then_some(DATABASE_FILE)).map(String::from).collect();
        changes
    }

    pub(super) fn touches(&self, name: &str) -> bool {
        [&self.added, &self.replaced, &self.removed].into_iter().flatten().any(|touched| touched == name)
    }

    /// Only renames and removes, and so needs next to no room on the disk.
    pub(super) fn apply(&self, staged: &Path, home: &Path) -> io::Result<()> {
        let named = |name: &str, error: io::Error| io::Error::new(error.kind(), format!("{name}: {error}"));
        let placed = BTreeSet::from_iter(self.added.iter().chain(&self.replaced));
        // A link to a file goes as its successor comes, so that the settings are never missing.
        let links = self.unlinked.iter().filter(|link| !placed.contains(link) || home.join(link).is_dir());
        // SQLite would apply the old database's log to the new one.
        let stale = [WAL_FILE, "reeve.db-shm", "reeve.db-journal"];
        for name in links.chain(&self.removed).map(String::as_str).chain(stale) {
            match fs::remove_file(home.join(name)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(named(name, error)),
                _ => {}
            }
            let folders = Path::new(name).ancestors().skip(1).filter(|folder| folder.parent().is_some());
            // Only one that is empty goes.
            let _ = folders.map(|folder| home.join(folder)).try_for_each(fs::remove_dir);
        }
        let mut folders = BTreeSet::new();
        for name in placed {
            let (path, folder) = (home.join(name), home.join(name).with_file_name(""));
            let moved = create_folder(&folder).and_then(|()| fs::rename(staged.join(name), path));
            moved.map_err(|error| named(name, error))?;
            folders.insert(folder);
        }
        folders.iter().try_for_each(|folder| sync_folder(folder))
    }
}

fn digests(contents: &Contents) -> BTreeMap<&str, &Digest> {
    contents.files.iter().filter(|file| !file.is_database()).map(|file| (file.path.as_str(), &file.sha256)).collect()
}

fn first_link(home: &Path, name: &str) -> Option<String> {
    let ends = name.match_indices('/').map(|(end, _)| end).chain([name.len()]);
    ends.map(|end| &name[..end]).find(|start| home.join(start).is_symlink()).map(String::from)
}
