//! Copies of the database: making one while others write, and examining one of unknown origin.

use std::path::Path;

use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;

use crate::upkeep::{Census, census};
use crate::{Result, Store, StoreError, create_private, schema};

const PAGES_AT_ONCE: i32 = 1024;

impl Store {
    /// Copies the database as it is at one moment, and holds up no writer. `goes_on` is told the
    /// bytes that are done. If it says no, the copy is left unfinished.
    pub fn copy_to(&self, file: &Path, goes_on: &dyn Fn(u64) -> bool) -> Result<()> {
        create_private(file)?;
        let mut copy = Connection::open(file)?;
        copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")?;
        let mut connection = self.connection();
        // Outside one reading transaction, the copy would start over whenever another Reeve commits.
        let moment = connection.transaction()?;
        let sql = "SELECT page_size, (SELECT count(*) FROM sqlite_schema) FROM pragma_page_size";
        let page_bytes: u32 = moment.query_row(sql, [], |row| row.get(0))?;
        let backup = Backup::new(&moment, &mut copy)?;
        while backup.step(PAGES_AT_ONCE)? != StepResult::Done {
            let pages = backup.progress();
            if !goes_on(u64::from(pages.pagecount.abs_diff(pages.remaining)) * u64::from(page_bytes)) {
                break;
            }
        }
        Ok(())
    }
}

/// Checks every page and index of a copy that nothing else has open. It then has this release's
/// schema, and no write-ahead log beside it.
pub fn examine_copy(file: &Path) -> Result<Census> {
    let mut connection = Connection::open(file)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    schema::check_objects(&connection)?;
    schema::check_pages(&connection, "integrity_check")?;
    schema::prepare(&mut connection, None)?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA wal_checkpoint(TRUNCATE);")?;
    let census = census(&connection)?;
    connection.close().map(|()| census).map_err(|(_, error)| StoreError::Database(error))
}
