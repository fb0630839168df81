//! Appending to a session.

use std::ops::Deref;

use reeve_types::{Digest, Entry, SessionId};
use rusqlite::{Transaction, TransactionBehavior, params};

use crate::lock::SessionLock;
use crate::{Reader, Result, Store, family};

/// The right to append to a session. The session comes to exist with its first entry.
pub struct Log {
    reader: Reader,
    pub(crate) lock: Option<SessionLock>,
}

impl Deref for Log {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl Store {
    /// Takes a session for this process, or fails if another has it.
    pub fn log(&self, id: SessionId) -> Result<Log> {
        let lock = self.locks.as_ref().map(|folder| SessionLock::take(folder, &id)).transpose()?;
        Ok(Log { reader: self.reader(id), lock })
    }

    /// For one who takes the session only now and then, with [`Store::log`], so that it can be undone in between.
    pub fn unlocked_log(&self, id: SessionId) -> Log {
        Log { reader: self.reader(id), lock: None }
    }

    /// A log in memory, for effects that belong to no turn.
    pub fn scratch_log(id: SessionId) -> Result<Log> {
        let log = Self::in_memory()?.log(id)?;
        let (workspace, front_end, title) = Default::default();
        log.append(&[Entry::Session { workspace, front_end, title, folder: None, parent: None }])?;
        Ok(log)
    }

    /// For a title or a filing, which is no part of the conversation, and so needs no lock.
    pub fn annotate(&self, id: &SessionId, entry: Entry) -> Result<()> {
        self.unlocked_log(id.clone()).append(&[entry]).map(drop)
    }
}

impl Log {
    /// Commits all of the entries or none, and gives the sequence number of the last.
    pub fn append(&self, entries: &[Entry]) -> Result<u64> {
        self.append_with(entries, [])
    }

    /// Also stores the content that the entries refer to.
    pub fn append_with<'a>(
        &self,
        entries: &[Entry],
        blobs: impl IntoIterator<Item = (&'a Digest, &'a [u8])>,
    ) -> Result<u64> {
        let mut connection = self.store.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let seq = entries.iter().try_fold(0, |_, entry| insert(&transaction, &self.id, entry))?;
        for (digest, bytes) in blobs {
            let sql =
                "INSERT OR IGNORE INTO blobs (session, digest, bytes) SELECT key, ?2, ?3 FROM sessions WHERE id = ?1";
            transaction.prepare_cached(sql)?.execute(params![self.id.as_str(), digest.as_str(), bytes])?;
        }
        transaction.commit()?;
        Ok(seq)
    }

    /// Removes the session with its sub-agents', and gives the space back to the file system.
    pub fn delete(&self) -> Result<()> {
        let mut connection = self.store.connection();
        let transaction = family::begin_erasing(&mut connection)?;
        let family = "WITH RECURSIVE family (id) AS
            (SELECT ?1 UNION SELECT sessions.id FROM sessions JOIN family ON agent_of = family.id) SELECT id FROM family";
        let ids: Vec<String> = transaction
            .prepare(family)?
            .query_map([self.id.as_str()], |row| row.get(0))?
            .collect::<rusqlite::Result<_>>()?;
        family::erase(transaction, &ids)?;
        drop(connection);
        self.store.release_space()
    }
}

pub(crate) fn insert(transaction: &Transaction<'_>, id: &SessionId, entry: &Entry) -> Result<u64> {
    let now = jiff::Timestamp::now().as_millisecond();
    let (kind, json) = entry.to_row()?;
    summarise(transaction, id.as_str(), (entry, &json), now)?;
    let mut insert = transaction.prepare_cached(
        "INSERT INTO entries (session, seq, time_ms, kind, version, origin, json)
         SELECT key, (SELECT coalesce(max(seq), 0) + 1 FROM entries WHERE session = sessions.key), ?2, ?3, ?4, ?5, ?6
         FROM sessions WHERE id = ?1 RETURNING seq",
    )?;
    let values = params![id.as_str(), now, kind, Entry::VERSION, entry.origin().as_str(), json];
    Ok(insert.query_row(values, |row| row.get(0).map(i64::unsigned_abs))?)
}

/// Keeps the session's row in step with its entries.
fn summarise(
    transaction: &Transaction<'_>,
    id: &str,
    (entry, json): (&Entry, &str),
    now: i64,
) -> rusqlite::Result<usize> {
    match entry {
        Entry::Session { workspace, front_end, title, folder, parent } => transaction.execute(
            "INSERT INTO sessions (id, workspace, front_end, title, folder, parent, created_ms, updated_ms)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7)",
            params![id, workspace, front_end, title, folder, parent.as_ref().map(|parent| &parent.0), now],
        ),
        Entry::Commission(commission) => transaction.execute(
            "UPDATE sessions SET agent_of = ?2, commission = ?3 WHERE id = ?1",
            [id, commission.parent.as_str(), json],
        ),
        Entry::Title { title } => {
            transaction.execute("UPDATE sessions SET title = ?2 WHERE id = ?1", params![id, title])
        }
        Entry::Filing { is_archived, is_pinned } => transaction.execute(
            "UPDATE sessions SET is_archived = ?2, is_pinned = ?3 WHERE id = ?1",
            params![id, is_archived, is_pinned],
        ),
        Entry::Move { workspace } => transaction
            .execute("UPDATE sessions SET workspace = ?2, folder = NULL WHERE id = ?1", params![id, workspace]),
        // A session that is worked in is no longer archived.
        Entry::TurnStart { model, .. } => transaction.execute(
            "UPDATE sessions SET model = ?2, turns = turns + 1, updated_ms = ?3, is_archived = 0 WHERE id = ?1",
            params![id, model, now],
        ),
        Entry::TurnEnd { .. } => {
            transaction.execute("UPDATE sessions SET updated_ms = ?2 WHERE id = ?1", params![id, now])
        }
        _ => Ok(0),
    }
}
