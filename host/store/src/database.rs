//! Opening and closing the database, so that one which is refused stays as it was found.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use crate::tenancy::Tenancy;
use crate::{DATABASE_FILE, Result, create_private, schema};

pub(crate) struct Database {
    connection: Mutex<Connection>,
    /// Dropped after the connection, whose closing is the last change to the file.
    tenancy: Option<Tenancy>,
}

impl Database {
    pub fn open(home: &Path) -> Result<Self> {
        let (tenancy, path) = (Tenancy::begin(home)?, home.join(DATABASE_FILE));
        create_private(&path)?;
        let mut connection = Connection::open(path)?;
        // Closing would otherwise move the write-ahead log into a file that may yet be refused.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, tenancy.found_wal)?;
        if tenancy.needs_check() {
            schema::check_pages(&connection, "quick_check")?;
            tenancy.leave_stamp();
        }
        schema::prepare(&mut connection, Some(home))?;
        tenancy.trust();
        Ok(Self { connection: Mutex::new(connection), tenancy: Some(tenancy) })
    }

    pub fn in_memory() -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        schema::prepare(&mut connection, None)?;
        Ok(Self { connection: Mutex::new(connection), tenancy: None })
    }

    /// A panic elsewhere rolls its transaction back, so the connection is still sound.
    pub fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn distrust(&self) {
        self.tenancy.iter().for_each(Tenancy::distrust);
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // A command that only read, and may have met damage, leaves the log to one that writes.
        let connection = self.connection();
        if connection.total_changes() > 0 {
            let _ = connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false);
        }
    }
}
