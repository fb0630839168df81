//! Reading one session's entries, which takes no lock.

mod dump;

use std::ops::Range;

use reeve_types::{Digest, Entry, SessionId};
use rusqlite::{OptionalExtension, params};

pub use self::dump::Record;
use crate::{Result, Store, StoreError};

pub struct Reader {
    pub(crate) store: Store,
    pub(crate) id: SessionId,
}

/// Where and when an entry was appended.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub seq: u64,
    pub time_ms: i64,
}

impl Store {
    pub fn reader(&self, id: SessionId) -> Reader {
        Reader { store: self.clone(), id }
    }
}

impl Reader {
    pub fn id(&self) -> &SessionId {
        &self.id
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn blob(&self, digest: &Digest) -> Result<Vec<u8>> {
        let sql = "SELECT bytes FROM blobs WHERE session = (SELECT key FROM sessions WHERE id = ?1) AND digest = ?2";
        Ok(self.store.connection().query_row(sql, [self.id.as_str(), digest.as_str()], |row| row.get(0))?)
    }

    /// `None` if it is not stored, or has more than `bytes`.
    pub fn blob_within(&self, digest: &Digest, bytes: usize) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM blobs
                   WHERE session = (SELECT key FROM sessions WHERE id = ?1) AND digest = ?2 AND length(bytes) <= ?3";
        let values = params![self.id.as_str(), digest.as_str(), i64::try_from(bytes).unwrap_or(i64::MAX)];
        Ok(self.store.connection().query_row(sql, values, |row| row.get(0)).optional()?)
    }

    /// Where its log and its audit trail end.
    pub fn extent(&self) -> Result<(Option<i64>, Option<i64>)> {
        let sql = "SELECT (SELECT max(seq) FROM entries WHERE session = (SELECT key FROM sessions WHERE id = ?1)),
                          (SELECT max(key) FROM audit WHERE session = ?1)";
        Ok(self.store.connection().query_row(sql, [self.id.as_str()], |row| row.try_into())?)
    }

    /// Hands over each entry of a known kind, in order.
    pub fn replay(&self, visit: impl FnMut(Stamp, Entry)) -> Result<()> {
        self.replay_from(0, visit)
    }

    /// The same, for the entries from this sequence number on.
    pub fn replay_from(&self, seq: u64, visit: impl FnMut(Stamp, Entry)) -> Result<()> {
        self.select([seq, u64::MAX], "true", visit)
    }

    /// The same, without the model's replies and the tools' results, which are most of a log.
    pub fn skim(&self, visit: impl FnMut(Stamp, Entry)) -> Result<()> {
        self.select([0, u64::MAX], "kind NOT IN ('assistant', 'tool_result', 'segment')", visit)
    }

    /// Only those that announce an effect.
    pub fn intents(&self, visit: impl FnMut(Stamp, Entry)) -> Result<()> {
        self.select([0, u64::MAX], "kind = 'intent'", visit)
    }

    /// Only the starts of turns, the requests and the calls' results, from these milliseconds.
    pub fn work_within(&self, time: Range<i64>, visit: impl FnMut(Stamp, Entry)) -> Result<()> {
        let kinds = "kind IN ('turn_start', 'assistant', 'consultation', 'failed_request', 'tool_result')";
        self.select_within([0, u64::MAX], time, kinds, visit)
    }

    pub fn entry(&self, seq: u64) -> Result<Option<Entry>> {
        let mut found = None;
        self.select([seq; 2], "true", |_, entry| found = Some(entry)).map(|()| found)
    }

    fn select(&self, ends: [u64; 2], condition: &'static str, visit: impl FnMut(Stamp, Entry)) -> Result<()> {
        self.select_within(ends, i64::MIN..i64::MAX, condition, visit)
    }

    fn select_within(
        &self,
        ends: [u64; 2],
        time: Range<i64>,
        condition: &'static str,
        mut visit: impl FnMut(Stamp, Entry),
    ) -> Result<()> {
        let [first, last] = ends.map(|seq| i64::try_from(seq).unwrap_or(i64::MAX));
        let connection = self.store.connection();
        let mut select = connection.prepare_cached(&format!(
            "SELECT seq, time_ms, kind, version, json FROM entries
             WHERE session = (SELECT key FROM sessions WHERE id = ?1) AND seq BETWEEN ?2 AND ?3
             AND time_ms >= ?4 AND time_ms < ?5 AND {condition} ORDER BY seq"
        ))?;
        for row in
            select.query_map(params![self.id.as_str(), first, last, time.start, time.end], |row| row.try_into())?
        {
            let (seq, time_ms, kind, version, json): (i64, i64, String, u32, String) = row?;
            let seq = seq.unsigned_abs();
            let unreadable = |source| StoreError::Entry { session: self.id.clone(), seq, source };
            if let Some(entry) = Entry::from_row(&kind, version, &json).map_err(unreadable)? {
                visit(Stamp { seq, time_ms }, entry);
            }
        }
        Ok(())
    }
}
