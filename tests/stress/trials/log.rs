//! What the database holds, read without Reeve's help.

use std::fs;

use anyhow::{Result, ensure};
use rusqlite::Connection;
use serde_json::Value;

use super::site::Site;

#[derive(PartialEq)]
pub struct Entry {
    pub session: String,
    pub is_sub_agents: bool,
    pub seq: i64,
    pub kind: String,
    pub json: Value,
}

/// In the order in which they were written.
#[derive(Default)]
pub struct Log(pub Vec<Entry>);

pub struct Call<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub arguments: &'a str,
    pub is_sub_agents: bool,
    pub effects: usize,
    pub results: Vec<CallResult<'a>>,
}

pub struct CallResult<'a> {
    pub text: &'a str,
    pub is_error: bool,
}

impl Log {
    /// From a copy, since opening the database would mend it, and that is for the next run to do.
    pub fn read(site: &Site) -> Result<Self> {
        let copy = tempfile::tempdir()?;
        for name in ["reeve.db", "reeve.db-wal", "reeve.db-journal"] {
            let file = site.path("home/.reeve").join(name);
            file.exists().then(|| fs::copy(file, copy.path().join(name))).transpose()?;
        }
        let database = Connection::open(copy.path().join("reeve.db"))?;
        database.execute_batch("PRAGMA synchronous = OFF").map_err(damaged)?;
        let verdict: String = database.query_row("PRAGMA integrity_check", [], |row| row.get(0)).map_err(damaged)?;
        ensure!(verdict == "ok", damaged(verdict));
        if !database.table_exists(None, "entries")? {
            return Ok(Self::default());
        }
        let mut select = database.prepare(
            "SELECT id, agent_of IS NOT NULL, seq, kind, json FROM entries JOIN sessions ON session = sessions.key
             ORDER BY entries.key",
        )?;
        let entries = select.query_map([], |row| row.try_into())?.map(|row| {
            let (session, is_sub_agents, seq, kind, json): (String, bool, i64, String, String) = row?;
            Ok(Entry { session, is_sub_agents, seq, kind, json: serde_json::from_str(&json)? })
        });
        entries.collect::<Result<_>>().map(Self)
    }

    pub fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(move |entry| entry.kind == kind)
    }

    pub fn has_prompt(&self, prompt: &str) -> bool {
        self.of_kind("user").any(|entry| entry.json["content"][0]["text"] == prompt)
    }

    pub fn calls(&self) -> Vec<Call<'_>> {
        let mut calls = Vec::new();
        for reply in self.of_kind("assistant") {
            let parts = reply.json["parts"].as_array().into_iter().flatten();
            for call in parts.filter_map(|part| part.get("tool_call")) {
                let of_it = |kind| self.of_kind(kind).map(|entry| &entry.json).filter(|it| it["call_id"] == call["id"]);
                let results = of_it("tool_result")
                    .map(|it| CallResult { text: text(&it["content"][0]["text"]), is_error: it["is_error"] == true });
                calls.push(Call {
                    id: text(&call["id"]),
                    name: text(&call["name"]),
                    arguments: text(&call["arguments"]),
                    is_sub_agents: reply.is_sub_agents,
                    effects: of_it("intent").count(),
                    results: results.collect(),
                });
            }
        }
        calls
    }
}

impl Call<'_> {
    pub fn has_succeeded(&self) -> bool {
        self.results.iter().any(|result| !result.is_error)
    }

    /// Whether the model has not been told that it failed or never began.
    pub fn may_have_acted(&self) -> bool {
        let is_open = |text: &str| ["its outcome is unknown", "before it finished"].iter().any(|it| text.contains(it));
        self.results.iter().all(|result| !result.is_error || is_open(result.text))
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn damaged(how: impl std::fmt::Display) -> anyhow::Error {
    anyhow::anyhow!("the database is damaged: {how}")
}
