//! Making a home what a backup says.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use reeve_store::{Census, DATABASE_FILE, RESTORE_MARK, STAGING_FOLDER, SoleUse, WAL_FILE, examine_copy};
use serde::Serialize;
use tempfile::NamedTempFile;

use super::bundle::Bundle;
use super::changes::Changes;
use super::contents::Contents;
use super::keys::Keys;
use super::progress::{Watcher, go_on};
use super::unpack::unpack;
use super::{BACKUPS_FOLDER, Data, create_folder, failed, scratch_in, sync_folder};
use crate::Error;

#[derive(Serialize)]
pub struct Restored {
    pub dry_run: bool,
    pub home: String,
    /// Of the Reeve that made the backup.
    pub version: String,
    pub created: Timestamp,
    pub sessions: u64,
    pub entries: u64,
    #[serde(flatten)]
    pub changes: Changes,
    #[serde(flatten)]
    pub keys: Keys,
    /// The backup of what was there.
    pub previous: Option<String>,
}

/// A backup that is unpacked and verified, beside a copy of what it would replace.
struct Staged {
    folder: PathBuf,
    present: Bundle,
    report: Restored,
}

impl Data {
    /// Does all the checks of a restore, in the folder for temporary files, and leaves the home alone.
    pub fn rehearse(&self, archive: &Path, watcher: &dyn Watcher) -> Result<Restored, Error> {
        let scratch = scratch_in(&std::env::temp_dir())?;
        Ok(Restored { dry_run: true, ..self.stage(archive, scratch.path(), watcher)?.report })
    }

    /// Nothing in the home changes until the backup is verified and what is there is saved.
    pub fn restore(&self, archive: &Path, watcher: &dyn Watcher) -> Result<Restored, Error> {
        let (home, staging) = (self.home.root(), self.home.root().join(STAGING_FOLDER));
        let _sole_use = SoleUse::take(home)?;
        // Whoever changes the settings, the grants or the history takes this turn.
        let _turn = File::open(home).and_then(|home| home.lock().map(|()| home)).map_err(failed("lock", home))?;
        // What a restore that was killed had left.
        let _ = fs::remove_dir_all(&staging);
        let restored = self.stage(archive, &staging, watcher).and_then(|staged| self.commit(archive, staged, watcher));
        let _ = fs::remove_dir_all(&staging);
        restored
    }

    fn stage(&self, archive: &Path, scratch: &Path, watcher: &dyn Watcher) -> Result<Staged, Error> {
        let (home, folder) = (self.home.root(), scratch.join("new"));
        create_folder(&folder).map_err(failed("create", &folder))?;
        let refused =
            |cause| Error::Setup(format!("{} was not restored, and nothing changed: {cause}", archive.display()));
        let contents = unpack(archive, Some(&folder), watcher).map_err(refused)?;
        let census = examine(&contents, &folder, watcher).map_err(refused)?;
        let present = Bundle::gather(home, &scratch.join("old"), watcher)?;
        let changes = Changes::between(home, &present.contents, &contents);
        let keys = Keys::carry(home, &folder, &changes).map_err(failed("keep the keys of", home))?;
        let (Contents { version, created, .. }, Census { sessions, entries, .. }) = (contents, census);
        let home = home.display().to_string();
        let report =
            Restored { dry_run: false, home, version, created, sessions, entries, changes, keys, previous: None };
        Ok(Staged { folder, present, report })
    }

    fn commit(&self, archive: &Path, staged: Staged, watcher: &dyn Watcher) -> Result<Restored, Error> {
        let (home, Staged { folder, present, mut report }) = (self.home.root(), staged);
        let unchanged =
            |error| Error::Storage(format!("nothing was restored, as what is there cannot be saved: {error}"));
        report.previous = self.save(present, &folder, watcher).map_err(unchanged)?;
        go_on(watcher)?;

        let archive = std::path::absolute(archive).unwrap_or(archive.into());
        let mut advice = format!("finish it with `reeve data restore {}`", archive.display());
        advice.extend(report.previous.iter().map(|file| format!(", or go back with `reeve data restore {file}`")));
        let mark = home.join(RESTORE_MARK);
        report.keys.set_aside(home).and_then(|()| leave_mark(&mark, &advice)).map_err(failed("write to", home))?;
        let applied =
            report.changes.apply(&folder, home).and_then(|()| fs::remove_file(&mark)).and_then(|()| sync_folder(home));
        applied.map_err(|error| {
            Error::Storage(format!("the restore stopped half way: {error}; mend that and {advice}"))
        })?;
        Ok(report)
    }

    /// The database goes in as its bytes are, so it may be damaged or newer.
    fn save(&self, mut present: Bundle, staging: &Path, watcher: &dyn Watcher) -> Result<Option<String>, Error> {
        let home = self.home.root();
        if home.join(DATABASE_FILE).exists() {
            for name in [DATABASE_FILE, WAL_FILE].into_iter().filter(|name| home.join(name).exists()) {
                present.add(name, home.join(name), watcher)?;
            }
        }
        if present.contents.files.is_empty() {
            return Ok(None);
        }
        let name = format!("before-restore-{}.tar.gz", present.contents.created.strftime("%Y%m%dT%H%M%S%.3fZ"));
        let (archive, folder) = (present.pack(&staging.with_file_name(&name), watcher)?, home.join(BACKUPS_FOLDER));
        let file = folder.join(name);
        let kept = create_folder(&folder).and_then(|()| Ok(archive.persist_noclobber(&file)?));
        kept.and_then(|_| sync_folder(&folder)).map_err(failed("write", &file))?;
        Ok(Some(file.display().to_string()))
    }
}

fn examine(contents: &Contents, folder: &Path, watcher: &dyn Watcher) -> Result<Census, String> {
    let Some(database) = contents.files.iter().find(|file| file.path == DATABASE_FILE) else {
        return Ok(Census::default());
    };
    watcher.begin("Checking the database", database.bytes);
    examine_copy(&folder.join(DATABASE_FILE)).map_err(|error| format!("its database cannot be used: {}", error.cause()))
}

/// The mark of an earlier restore stays, as it names the last whole state.
fn leave_mark(mark: &Path, advice: &str) -> io::Result<()> {
    if !mark.exists() {
        let mut file = NamedTempFile::new_in(mark.with_file_name(""))?;
        file.write_all(advice.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(mark)?;
    }
    sync_folder(&mark.with_file_name(""))
}
