//! Measuring, checking and shrinking the database.

use rusqlite::{Connection, Row};
use serde::Serialize;

use crate::{Result, Store, schema};

/// What a database holds. None of it is anybody's text.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Census {
    pub schema: u64,
    /// Sub-agents' are counted too.
    pub sessions: u64,
    pub entries: u64,
    pub audit_records: u64,
    pub bytes: u64,
    /// In pages that hold nothing.
    pub free_bytes: u64,
}

impl Store {
    pub fn census(&self) -> Result<Census> {
        census(&self.connection())
    }

    /// The bytes that each kind of content takes, with its indexes. The largest comes first.
    pub fn content_sizes(&self) -> Result<Vec<(String, u64)>> {
        let connection = self.connection();
        let mut select = connection.prepare(
            "SELECT CASE WHEN tbl_name IN ('blobs', 'audit', 'plugin_state') THEN tbl_name
                         WHEN tbl_name GLOB 'search*' THEN 'search' ELSE 'sessions' END AS content, sum(pgsize) AS bytes
             FROM dbstat('main', 1) JOIN sqlite_schema USING (name) GROUP BY content ORDER BY bytes DESC, content",
        )?;
        Ok(select.query_map([], |row| Ok((row.get(0)?, count(row, 1)?)))?.collect::<rusqlite::Result<_>>()?)
    }

    /// Reads every page.
    pub fn check(&self) -> Result<()> {
        let checked = schema::check_pages(&self.connection(), "quick_check");
        checked.inspect_err(|_| self.database.distrust())
    }

    /// Writes the database anew, in one transaction. No other Reeve can write meanwhile.
    pub fn rebuild(&self) -> Result<()> {
        Ok(self.connection().execute_batch("INSERT INTO search (search) VALUES ('optimize'); VACUUM;")?)
    }

    /// Gives the pages that hold nothing, and the write-ahead log, back to the file system.
    pub fn release_space(&self) -> Result<()> {
        let connection = self.connection();
        // Each row that this yields frees one page.
        connection.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
        Ok(connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }
}

pub(crate) fn census(connection: &Connection) -> Result<Census> {
    let sql = "SELECT user_version, (SELECT count(*) FROM sessions), (SELECT count(*) FROM entries),
                      (SELECT count(*) FROM audit), page_count * page_size, freelist_count * page_size
               FROM pragma_user_version, pragma_page_count, pragma_page_size, pragma_freelist_count";
    Ok(connection.query_row(sql, [], |row| {
        Ok(Census {
            schema: count(row, 0)?,
            sessions: count(row, 1)?,
            entries: count(row, 2)?,
            audit_records: count(row, 3)?,
            bytes: count(row, 4)?,
            free_bytes: count(row, 5)?,
        })
    })?)
}

pub(crate) fn count(row: &Row<'_>, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::unsigned_abs)
}
