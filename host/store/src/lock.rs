//! One process at a time in a session. The kernel lets go if that process dies.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reeve_types::SessionId;

use crate::{Result, Store, StoreError, io_error};

/// Whoever only looks holds a lock for a moment, which must not pass for the session being in use.
const TRIES: u32 = 5;
const PAUSE: Duration = Duration::from_millis(5);

pub struct SessionLock {
    path: PathBuf,
    pub file: File,
}

impl SessionLock {
    pub fn take(folder: &Path, id: &SessionId) -> Result<Self> {
        let (path, mut tries) = (folder.join(id.as_str()), 1..TRIES);
        loop {
            let file = File::options().append(true).create(true).mode(0o600).open(&path).map_err(io_error(&path))?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) if tries.next().is_some() => {
                    std::thread::sleep(PAUSE);
                    continue;
                }
                Err(TryLockError::WouldBlock) => return Err(StoreError::InUse(id.clone())),
                Err(TryLockError::Error(error)) => return Err(io_error(&path)(error)),
            }
            // The last holder removes the file, and a lock on a removed file excludes nobody.
            let inode = file.metadata().map_err(io_error(&path))?.ino();
            if fs::metadata(&path).is_ok_and(|current| current.ino() == inode) {
                // What a process that died had said of itself.
                let _ = file.set_len(0);
                return Ok(Self { path, file });
            }
        }
    }

    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Drop for SessionLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Store {
    /// The sessions whose lock files were left by a process that died. Taking such a session removes its file.
    pub fn stale_locks(&self) -> Vec<SessionId> {
        let files = self.locks.iter().flat_map(fs::read_dir).flatten().flatten();
        let ids = files.filter_map(|file| file.file_name().to_str()?.parse().ok());
        ids.filter(|id| !self.is_in_use(id)).collect()
    }
}
