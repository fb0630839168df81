//! The append-only session log, in SQLite.

mod audit;
mod copy;
mod database;
mod family;
mod fork;
mod inbox;
mod index;
mod lock;
mod log;
mod memory_index;
mod presence;
mod reader;
mod schema;
mod search;
mod sessions;
mod state;
mod tenancy;
mod unfinished;
mod upkeep;
pub mod words;

use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, MutexGuard};
use std::{fs, io};

use reeve_types::{SessionId, UnreadableEntry};
use rusqlite::{Connection, ErrorCode};

pub use crate::audit::AuditKey;
pub use crate::copy::examine_copy;
use crate::database::Database;
pub use crate::family::Family;
pub use crate::log::Log;
pub use crate::memory_index::{IndexRow, MemoryIndex, Shelf};
pub use crate::presence::Presence;
pub use crate::reader::{Reader, Record, Stamp};
pub use crate::search::{Hit, Within};
pub use crate::sessions::SessionSummary;
pub use crate::state::{PluginState, Quota};
pub use crate::tenancy::{LOCKS_FOLDER, RESTORE_MARK, STAGING_FOLDER, SoleUse};
pub use crate::unfinished::ChangeMark;
pub use crate::upkeep::Census;

pub const DATABASE_FILE: &str = "reeve.db";
/// SQLite's write-ahead log, which has the latest commits.
pub const WAL_FILE: &str = "reeve.db-wal";
const AFTER_DAMAGE: &str = "put a backup in its place with `reeve data restore FILE`, \
    or move it out of Reeve's home, with any reeve.db-wal, to start afresh";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot use {}: {source}; fix that, set REEVE_HOME, or run with --ephemeral", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{}", describe(.0))]
    Database(#[from] rusqlite::Error),
    #[error(
        "{DATABASE_FILE} was written by a newer Reeve (schema {0}); upgrade, go back to a backup with \
         `reeve data restore FILE`, or set REEVE_HOME to another folder"
    )]
    Newer(usize),
    #[error(
        "{DATABASE_FILE} is another program's database; move it, put a backup in its place with \
         `reeve data restore FILE`, or set REEVE_HOME to another folder"
    )]
    Foreign,
    #[error("{DATABASE_FILE} is damaged ({0}); {AFTER_DAMAGE}")]
    Damaged(String),
    #[error("an upgrade from schema {found} failed, and changed nothing. {}", describe(source))]
    Migration { found: usize, source: rusqlite::Error },
    #[error("a backup is being restored into this home; try again when that has ended")]
    Restoring,
    #[error("a restore into this home was cut short; {0}")]
    HalfRestored(String),
    #[error("another Reeve is using this home; end it (`reeve ps` lists the sessions), and try again")]
    HomeInUse,
    #[error("session {session} cannot be opened at entry {seq}: {source}")]
    Entry { session: SessionId, seq: u64, source: UnreadableEntry },
    #[error(
        "session {0} is in use by another Reeve; wait for that to end, or work in a copy: `reeve session fork {0}`"
    )]
    InUse(SessionId),
    #[error("a record could not be saved or read: {0}")]
    Encoding(#[from] serde_json::Error),
}

fn describe(error: &rusqlite::Error) -> String {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            format!("{DATABASE_FILE}: {error}; check that its disk has room, then resume the session")
        }
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            StoreError::Damaged(error.to_string()).to_string()
        }
        _ => format!("{DATABASE_FILE}: {error}"),
    }
}

impl StoreError {
    /// What went wrong, without the advice for a home's own database.
    pub fn cause(&self) -> String {
        match self {
            Self::Io { path, source } => format!("{}: {source}", path.display()),
            Self::Database(source) | Self::Migration { source, .. } => source.to_string(),
            Self::Newer(schema) => format!("it was written by a newer Reeve (schema {schema})"),
            Self::Foreign => "it is another program's".into(),
            Self::Damaged(fault) => fault.clone(),
            other => other.to_string(),
        }
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone)]
pub struct Store {
    database: Arc<Database>,
    /// `None` in memory, where no other process can contend.
    locks: Option<PathBuf>,
}

impl Store {
    /// Opens the database in Reeve's home, creating both if need be.
    pub fn open(home: &Path) -> Result<Self> {
        Ok(Self { database: Arc::new(Database::open(home)?), locks: Some(home.join(LOCKS_FOLDER)) })
    }

    /// Opens the database if there is one.
    pub fn open_existing(home: &Path) -> Result<Option<Self>> {
        [DATABASE_FILE, RESTORE_MARK].iter().any(|name| home.join(name).exists()).then(|| Self::open(home)).transpose()
    }

    /// A store that leaves nothing behind.
    pub fn in_memory() -> Result<Self> {
        Ok(Self { database: Arc::new(Database::in_memory()?), locks: None })
    }

    pub fn is_in_memory(&self) -> bool {
        self.locks.is_none()
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.database.connection()
    }
}

/// SQLite would let everyone read a new file. Its other files copy this one's mode.
fn create_private(path: &Path) -> Result<()> {
    match fs::File::options().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(io_error(path)(error)),
        _ => Ok(()),
    }
}

fn io_error(path: &Path) -> impl Fn(io::Error) -> StoreError {
    move |source| StoreError::Io { path: path.into(), source }
}
