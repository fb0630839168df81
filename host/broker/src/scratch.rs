//! Temporary folders that do not pile up when Reeve is killed.
//!
//! Each is locked for as long as it is in use. So one that can be locked was left by a process that died.

use std::fs::{self, DirEntry, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

const PREFIX: &str = "reeve-run-";
const RANDOM_CHARACTERS: usize = 6;
const SUFFIX: &str = ".tmp";
const REMOVALS: usize = 16;

/// Dropping it removes the folder, and those that were abandoned beside it.
pub struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).rand_bytes(RANDOM_CHARACTERS).suffix(SUFFIX).permissions(Permissions::from_mode(0o700));
        loop {
            let folder = builder.tempdir()?.keep();
            // Where there are no locks, nobody can take it for abandoned either.
            let lock = File::open(&folder).inspect(|file| drop(file.lock_shared()));
            match lock.and_then(|lock| Ok(Self { path: folder.canonicalize()?, _lock: lock })) {
                // Another process came upon it before it was locked.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                scratch => return scratch,
            }
        }
    }

    /// Resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // A sandbox that was being set up may make its mount points there until its kill arrives.
        for _ in 0..REMOVALS {
            if !fs::remove_dir_all(&self.path).is_err_and(|error| error.kind() == io::ErrorKind::DirectoryNotEmpty) {
                break;
            }
        }
        for other in self.path.parent().into_iter().flat_map(fs::read_dir).flatten().flatten().filter(is_ours) {
            if let Ok(lock) = File::open(other.path())
                && lock.try_lock().is_ok()
            {
                let _ = fs::remove_dir_all(other.path());
            }
        }
    }
}

fn is_ours(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let random = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX));
    random.is_some_and(|random| random.len() == RANDOM_CHARACTERS)
        && entry.metadata().is_ok_and(|it| it.is_dir() && it.uid() == rustix::process::geteuid().as_raw())
}
