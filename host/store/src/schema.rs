//! The tables, and the steps from each schema version to the next.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};

use crate::{Result, StoreError, io_error};

/// "Reev", which tells this database from any other.
const APPLICATION_ID: i32 = 0x5265_6576;
/// Transactions are short, so a longer wait means that something is stuck.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
/// Appends touch few pages, and the default cache would add 2 MiB to every long session.
const CACHE_KIB: i32 = 256;

/// A schema's version is the number of these that it has had. A released one never changes.
const MIGRATIONS: [&str; 4] = [
    "
    -- Apart from key and id, an index of what the entries say.
    CREATE TABLE sessions (
        key        INTEGER PRIMARY KEY,
        id         TEXT NOT NULL UNIQUE,
        workspace  TEXT NOT NULL DEFAULT '',
        front_end  TEXT NOT NULL DEFAULT '',
        title      TEXT NOT NULL DEFAULT '',
        model      TEXT NOT NULL DEFAULT '',
        turns      INTEGER NOT NULL DEFAULT 0,
        created_ms INTEGER NOT NULL,
        updated_ms INTEGER NOT NULL
    ) STRICT;
    CREATE INDEX sessions_by_workspace ON sessions (workspace, updated_ms);

    CREATE TABLE entries (
        key     INTEGER PRIMARY KEY,
        session INTEGER NOT NULL REFERENCES sessions (key) ON DELETE CASCADE,
        seq     INTEGER NOT NULL,
        time_ms INTEGER NOT NULL,
        kind    TEXT NOT NULL,
        version INTEGER NOT NULL,
        origin  TEXT NOT NULL,
        json    TEXT NOT NULL,
        UNIQUE (session, seq)
    ) STRICT;
    CREATE TRIGGER entries_are_append_only BEFORE UPDATE ON entries
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

    -- Content that entries refer to, such as a file as it was before a change.
    CREATE TABLE blobs (
        session INTEGER NOT NULL REFERENCES sessions (key) ON DELETE CASCADE,
        digest  TEXT NOT NULL,
        bytes   BLOB NOT NULL,
        UNIQUE (session, digest)
    ) STRICT;

    -- It names sessions by id, as it outlives them and covers those that were never stored.
    CREATE TABLE audit (
        key     INTEGER PRIMARY KEY,
        session TEXT NOT NULL,
        json    TEXT NOT NULL
    ) STRICT;
    CREATE INDEX audit_by_session ON audit (session);
",
    "
    CREATE TABLE plugin_state (
        owner     TEXT NOT NULL,
        workspace TEXT NOT NULL,
        key       TEXT NOT NULL,
        value     BLOB NOT NULL,
        UNIQUE (owner, workspace, key)
    ) STRICT;
",
    "
    ALTER TABLE sessions ADD COLUMN folder TEXT;
    ALTER TABLE sessions ADD COLUMN parent TEXT;
    ALTER TABLE sessions ADD COLUMN is_archived INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE sessions ADD COLUMN is_pinned INTEGER NOT NULL DEFAULT 0;
    -- The last entry that `search` has.
    ALTER TABLE sessions ADD COLUMN indexed_seq INTEGER NOT NULL DEFAULT 0;

    -- Messages and summaries. A row's id is its session's key << 32 | its entry's seq.
    CREATE VIRTUAL TABLE search USING fts5 (
        words, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
    );
",
    "
    -- For a sub-agent: the id of the session that started it, and its `commission` entry.
    ALTER TABLE sessions ADD COLUMN agent_of TEXT;
    ALTER TABLE sessions ADD COLUMN commission TEXT;
    CREATE INDEX sessions_by_parent ON sessions (agent_of) WHERE agent_of IS NOT NULL;

    -- Messages that a session has yet to take up. It may not be stored yet.
    CREATE TABLE inbox (
        key       INTEGER PRIMARY KEY,
        recipient TEXT NOT NULL,
        json      TEXT NOT NULL
    ) STRICT;
",
];

/// `home` is that of a database which other processes may be opening too.
pub fn prepare(connection: &mut Connection, home: Option<&Path>) -> Result<()> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    let found = version(connection)?;
    if found < MIGRATIONS.len() {
        // Changing the journal mode does not wait for other connections, so they take turns.
        let lock = |folder| File::open(folder).and_then(|file| file.lock().map(|()| file)).map_err(io_error(folder));
        let _turn = home.map(lock).transpose()?;
        migrate(connection).map_err(|error| match error {
            StoreError::Database(source) if found > 0 => StoreError::Migration { found, source },
            other => other,
        })?;
    }
    // With WAL, NORMAL survives a crash of Reeve whole, and a power cut minus the last entries.
    let pragmas = format!("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -{CACHE_KIB};");
    Ok(connection.execute_batch(&pragmas)?)
}

/// Runs `quick_check` or `integrity_check`, unless the database is not this release's to judge.
pub fn check_pages(connection: &Connection, pragma: &'static str) -> Result<()> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    version(connection)?;
    let verdict: String = connection.query_row(&format!("PRAGMA {pragma}(1)"), [], |row| row.get(0))?;
    match verdict.lines().last() {
        Some("ok") => Ok(()),
        fault => Err(StoreError::Damaged(fault.unwrap_or_default().into())),
    }
}

/// That it has all that its version should, and no trigger that would act on what Reeve writes.
pub fn check_objects(connection: &Connection) -> Result<()> {
    let objects = |connection: &Connection| -> Result<Vec<(String, String, Option<String>)>> {
        let mut select =
            connection.prepare("SELECT type, name, iif(type = 'trigger', sql, NULL) FROM sqlite_schema")?;
        Ok(select.query_map([], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?)
    };
    let model = Connection::open_in_memory()?;
    model.execute_batch(&MIGRATIONS[..version(connection)?].concat())?;
    let (expected, found) = (objects(&model)?, objects(connection)?);
    let missing = expected.iter().find(|object| !found.contains(object));
    match missing.or_else(|| found.iter().find(|object| object.2.is_some() && !expected.contains(object))) {
        Some((kind, name, _)) => Err(StoreError::Damaged(format!("the {kind} {name} is not as Reeve makes it"))),
        None => Ok(()),
    }
}

fn version(connection: &Connection) -> Result<usize> {
    let (application, version, tables): (i32, i32, u32) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    let is_blank = (application, version, tables) == (0, 0, 0);
    match usize::try_from(version).ok().filter(|_| is_blank || application == APPLICATION_ID) {
        None => Err(StoreError::Foreign),
        Some(newer) if newer > MIGRATIONS.len() => Err(StoreError::Newer(newer)),
        Some(known) => Ok(known),
    }
}

/// All the steps are one transaction.
fn migrate(connection: &mut Connection) -> Result<()> {
    if version(connection)? == 0 {
        connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;")?;
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in &MIGRATIONS[version(&transaction)?..] {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}
