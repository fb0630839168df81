//! Backing up a home that may be in use.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use reeve_store::{Census, DATABASE_FILE, Store, StoreError, examine_copy};
use serde::Serialize;

use super::bundle::Bundle;
use super::progress::{Watcher, go_on};
use super::survey::LeftOut;
use super::{BACKUPS_FOLDER, Data, failed, scratch_in, sync_folder};
use crate::Error;

#[derive(Serialize)]
pub struct BackedUp {
    pub file: String,
    /// Of the archive.
    pub bytes: u64,
    pub files: usize,
    pub sessions: u64,
    pub entries: u64,
    pub left_out: Vec<LeftOut>,
}

impl Data {
    /// `output` is whole and verified, or as it was.
    pub fn back_up(&self, output: &Path, replaces: bool, watcher: &dyn Watcher) -> Result<BackedUp, Error> {
        let (output, home) = (self.place_for(output, replaces)?, self.home.root());
        let (store, folder) = (self.store()?, output.with_file_name(""));
        // Not in the home, whose disk may be the reason for the backup.
        let scratch = scratch_in(&folder)?;
        let mut bundle = Bundle::gather(home, scratch.path(), watcher)?;
        let mut census = Census::default();
        if let Some(store) = store {
            let copy = scratch.path().join(DATABASE_FILE);
            census = copy_database(&store, &copy, watcher)?;
            bundle.add(DATABASE_FILE, copy, watcher)?;
        }
        let archive = bundle.pack(&output, watcher)?;
        let kept = if replaces { archive.persist(&output) } else { archive.persist_noclobber(&output) };
        let written = kept.map_err(|error| error.error).and_then(|file| sync_folder(&folder).and(file.metadata()));
        Ok(BackedUp {
            bytes: written.map_err(failed("write", &output))?.len(),
            file: output.display().to_string(),
            files: bundle.contents.files.len(),
            sessions: census.sessions,
            entries: census.entries,
            left_out: bundle.contents.left_out,
        })
    }

    fn place_for(&self, output: &Path, replaces: bool) -> Result<PathBuf, Error> {
        let refuse = |problem: &str| Err(Error::Setup(format!("{} {problem}", output.display())));
        let name = output.file_name().filter(|_| !output.is_dir() && !output.to_string_lossy().ends_with('/'));
        let Some(name) = name.filter(|_| output != Path::new("-")) else {
            return refuse("is not a file's name; give one such as reeve-backup.tar.gz");
        };
        let Ok(folder) = std::path::absolute(output).and_then(|path| path.with_file_name("").canonicalize()) else {
            return refuse("is in a folder that does not exist; create that first");
        };
        let (path, home) = (folder.join(name), self.home.root().canonicalize().ok());
        let is_in_home = |home: &PathBuf| path.starts_with(home) && !folder.starts_with(home.join(BACKUPS_FOLDER));
        match path.symlink_metadata() {
            _ if home.as_ref().is_some_and(is_in_home) => {
                refuse("is among Reeve's own files; choose a place outside its home")
            }
            Ok(old) if !old.is_file() => refuse("is not a regular file; choose another name"),
            Ok(_) if !replaces => refuse("exists; choose another name, or replace it with --force"),
            _ => Ok(path),
        }
    }
}

fn copy_database(store: &Store, copy: &Path, watcher: &dyn Watcher) -> Result<Census, Error> {
    let (bytes, told) = (store.census()?.bytes, Cell::new(0));
    watcher.begin("Copying the database", bytes);
    let copied = store.copy_to(copy, &|done| watcher.advance(done - told.replace(done)));
    let unwritable = |error: StoreError| {
        Error::Storage(format!("cannot copy the database: {}; check that the backup's disk has room", error.cause()))
    };
    // A fault of the original is the one to report.
    let blame = |error| store.check().map_or_else(Error::from, |()| unwritable(error));
    copied.map_err(blame)?;
    go_on(watcher)?;
    watcher.begin("Checking the database", bytes);
    examine_copy(copy)
        .map_err(|error| if matches!(error, StoreError::Damaged(_)) { error.into() } else { blame(error) })
}
