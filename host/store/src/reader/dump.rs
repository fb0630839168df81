//! Every row that cannot be rebuilt from others, as it is stored.

use rusqlite::{Connection, Params, Row};

use crate::{Result, Store};

/// It has no key of the database's own, since a copy may number its rows otherwise.
pub enum Record<'a> {
    Session { id: &'a str, workspace: &'a str, title: &'a str, created_ms: i64, updated_ms: i64 },
    Entry { session: &'a str, seq: i64, time_ms: i64, kind: &'a str, version: i64, origin: &'a str, json: &'a [u8] },
    Blob { session: &'a str, digest: &'a str, bytes: &'a [u8] },
    Audit { session: &'a str, json: &'a [u8] },
    PluginState { owner: &'a str, workspace: &'a str, key: &'a str, value: &'a [u8] },
    Letter { recipient: &'a str, json: &'a [u8] },
}

/// The sessions in the JSON array `?1` and their sub-agents.
const CHOSEN: &str = "WITH RECURSIVE chosen (id) AS
    (SELECT value FROM json_each(?1) UNION SELECT sessions.id FROM sessions JOIN chosen ON agent_of = chosen.id)";

struct Dump<'a> {
    connection: &'a Connection,
    visit: &'a mut dyn FnMut(Record<'_>) -> bool,
    goes_on: bool,
}

impl Store {
    /// Hands over the records of these sessions, or of the whole home, for as long as `visit` says. They are
    /// of one moment, and come in an order that depends on nothing but what is stored.
    pub fn dump(&self, sessions: Option<&[&str]>, visit: &mut dyn FnMut(Record<'_>) -> bool) -> Result<()> {
        let chosen = sessions.map(serde_json::to_string).transpose()?;
        let mut connection = self.connection();
        let snapshot = connection.transaction()?;
        let mut dump = Dump { connection: &snapshot, visit, goes_on: true };
        let among = |table: &str, column: &str| match chosen {
            Some(_) => format!("{CHOSEN} SELECT * FROM {table} WHERE {column} IN chosen"),
            None => format!("SELECT * FROM {table} WHERE ?1 IS NULL"),
        };

        let mut select = snapshot.prepare(&(among("sessions", "id") + " ORDER BY created_ms, id"))?;
        let mut rows = select.query([&chosen])?;
        while let Some(row) = rows.next()? {
            dump.session(row)?;
        }
        dump.each(&(among("audit", "session") + " ORDER BY key"), [&chosen], |row| {
            Ok(Record::Audit { session: text(row, "session")?, json: bytes(row, "json")? })
        })?;
        dump.each(&(among("inbox", "recipient") + " ORDER BY key"), [&chosen], |row| {
            Ok(Record::Letter { recipient: text(row, "recipient")?, json: bytes(row, "json")? })
        })?;
        dump.each("SELECT * FROM plugin_state WHERE ?1 IS NULL ORDER BY owner, workspace, key", [&chosen], |row| {
            let (owner, workspace) = (text(row, "owner")?, text(row, "workspace")?);
            Ok(Record::PluginState { owner, workspace, key: text(row, "key")?, value: bytes(row, "value")? })
        })
    }
}

impl Dump<'_> {
    fn session(&mut self, row: &Row<'_>) -> Result<()> {
        let (id, workspace, title) = (text(row, "id")?, text(row, "workspace")?, text(row, "title")?);
        let (created_ms, updated_ms) = (row.get("created_ms")?, row.get("updated_ms")?);
        self.goes_on = self.goes_on && (self.visit)(Record::Session { id, workspace, title, created_ms, updated_ms });
        let values: (i64, &str) = (row.get("key")?, id);
        self.each("SELECT ?2 AS id, * FROM entries WHERE session = ?1 ORDER BY seq", values, |row| {
            Ok(Record::Entry {
                session: text(row, "id")?,
                seq: row.get("seq")?,
                time_ms: row.get("time_ms")?,
                kind: text(row, "kind")?,
                version: row.get("version")?,
                origin: text(row, "origin")?,
                json: bytes(row, "json")?,
            })
        })?;
        self.each("SELECT ?2 AS id, * FROM blobs WHERE session = ?1 ORDER BY digest", values, |row| {
            Ok(Record::Blob { session: text(row, "id")?, digest: text(row, "digest")?, bytes: bytes(row, "bytes")? })
        })
    }

    fn each(
        &mut self,
        sql: &str,
        values: impl Params,
        record: for<'r> fn(&'r Row<'_>) -> rusqlite::Result<Record<'r>>,
    ) -> Result<()> {
        let mut select = self.connection.prepare_cached(sql)?;
        let mut rows = select.query(values)?;
        while self.goes_on
            && let Some(row) = rows.next()?
        {
            self.goes_on = (self.visit)(record(row)?);
        }
        Ok(())
    }
}

fn text<'r>(row: &'r Row<'_>, column: &str) -> rusqlite::Result<&'r str> {
    Ok(row.get_ref(column)?.as_str()?)
}

fn bytes<'r>(row: &'r Row<'_>, column: &str) -> rusqlite::Result<&'r [u8]> {
    Ok(row.get_ref(column)?.as_bytes()?)
}
