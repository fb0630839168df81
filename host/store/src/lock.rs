//! One process at a time in a session. The kernel lets go if that process dies.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use reeve_types::SessionId;

use crate::{Result, StoreError, io_error};

pub struct SessionLock {
    path: PathBuf,
    _file: File,
}

impl SessionLock {
    pub fn take(folder: &Path, id: &SessionId) -> Result<Self> {
        let path = folder.join(id.as_str());
        loop {
            let file = File::options().append(true).create(true).mode(0o600).open(&path).map_err(io_error(&path))?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Err(StoreError::InUse(id.clone())),
                Err(TryLockError::Error(error)) => return Err(io_error(&path)(error)),
            }
            // The last holder removes the file, and a lock on a removed file excludes nobody.
            let inode = file.metadata().map_err(io_error(&path))?.ino();
            if fs::metadata(&path).is_ok_and(|current| current.ino() == inode) {
                return Ok(Self { path, _file: file });
            }
        }
    }
}

impl Drop for SessionLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
