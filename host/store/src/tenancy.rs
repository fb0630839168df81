//! Who is using a home, and whether its database is as Reeve left it.
//!
//! Each open store holds a shared lock on the folder of locks, and a restore an exclusive one.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::{DATABASE_FILE, Result, StoreError, WAL_FILE, io_error};

pub const LOCKS_FOLDER: &str = "locks";
/// Where a restore unpacks.
pub const STAGING_FOLDER: &str = "restore-staging";
/// There while a restore replaces files. It says how to go on if that is cut short.
pub const RESTORE_MARK: &str = "restore-unfinished";
/// The database's inode, size and time when a Reeve last closed it.
const STAMP_FILE: &str = "reeve.db-seen";
/// No start waits for more to be read. Damage in a larger database is reported where it is met.
const MAX_CHECKED_BYTES: u64 = 64 << 20;
/// The smallest page. SQLite would take some shorter files for new ones, and overwrite them.
const MIN_DATABASE_BYTES: u64 = 512;
/// A restore outwaits a command that only lists something.
const TRIES: u32 = 40;
const PAUSE: Duration = Duration::from_millis(25);

/// One store's share in a home.
pub(crate) struct Tenancy {
    home: PathBuf,
    _lock: File,
    /// No other Reeve had the home when this one came.
    was_alone: bool,
    /// There were commits in the write-ahead log by then.
    pub found_wal: bool,
    is_sound: AtomicBool,
}

impl Tenancy {
    pub fn begin(home: &Path) -> Result<Self> {
        let lock = open_locks(home)?;
        let was_alone = lock.try_lock().is_ok();
        match lock.try_lock_shared() {
            Err(TryLockError::WouldBlock) if home.join(STAGING_FOLDER).exists() => return Err(StoreError::Restoring),
            // Another start is finding out whether it is alone.
            Err(_) => lock.lock_shared().map_err(io_error(home))?,
            Ok(()) => {}
        }
        if let Ok(advice) = fs::read_to_string(home.join(RESTORE_MARK)) {
            return Err(StoreError::HalfRestored(advice));
        }
        let found_wal = home.join(WAL_FILE).metadata().is_ok_and(|wal| wal.len() > 0);
        match home.join(DATABASE_FILE).metadata().map(|file| file.len()) {
            Ok(bytes @ ..MIN_DATABASE_BYTES) if bytes > 0 || found_wal => {
                Err(StoreError::Damaged("it is too short to be a database".into()))
            }
            _ => Ok(Self { home: home.into(), _lock: lock, was_alone, found_wal, is_sound: false.into() }),
        }
    }

    /// Whether the file has changed since a Reeve closed it: after a crash or a copy, or by another program.
    pub fn needs_check(&self) -> bool {
        self.was_alone
            && self.stamp().is_some_and(|(bytes, stamp)| {
                (1..=MAX_CHECKED_BYTES).contains(&bytes)
                    && fs::read(self.home.join(STAMP_FILE)).ok().is_none_or(|seen| seen != stamp.as_bytes())
            })
    }

    /// If it fails, the next start checks the database.
    pub fn leave_stamp(&self) {
        // In place and at one length, since a file system may flush a file that is cut and written again.
        let file =
            File::options().write(true).create(true).truncate(false).mode(0o600).open(self.home.join(STAMP_FILE));
        if let (Ok(file), Some((_, stamp))) = (file, self.stamp()) {
            let _ = file.write_all_at(stamp.as_bytes(), 0);
        }
    }

    pub fn trust(&self) {
        self.is_sound.store(true, Ordering::Relaxed);
    }

    /// Has the next start check the database.
    pub fn distrust(&self) {
        self.is_sound.store(false, Ordering::Relaxed);
        let _ = fs::remove_file(self.home.join(STAMP_FILE));
    }

    fn stamp(&self) -> Option<(u64, String)> {
        let file = self.home.join(DATABASE_FILE).metadata().ok()?;
        let stamp = format!("{:20} {:20} {:20}.{:09}\n", file.ino(), file.len(), file.mtime(), file.mtime_nsec());
        Some((file.len(), stamp))
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        if self.is_sound.load(Ordering::Relaxed) {
            self.leave_stamp();
        }
    }
}

/// Keeps every other Reeve from a home's database, until it is dropped.
pub struct SoleUse {
    _lock: File,
}

impl SoleUse {
    pub fn take(home: &Path) -> Result<Self> {
        let lock = open_locks(home)?;
        for _ in 0..TRIES {
            match lock.try_lock() {
                Ok(()) => return Ok(Self { _lock: lock }),
                Err(TryLockError::WouldBlock) => std::thread::sleep(PAUSE),
                Err(TryLockError::Error(error)) => return Err(io_error(home)(error)),
            }
        }
        Err(StoreError::HomeInUse)
    }
}

fn open_locks(home: &Path) -> Result<File> {
    let locks = home.join(LOCKS_FOLDER);
    let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(&locks);
    made.and_then(|()| File::open(locks)).map_err(io_error(home))
}
