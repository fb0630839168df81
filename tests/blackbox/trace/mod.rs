//! `inspect trace` and `inspect export`.

mod analysis;
mod export;
mod timeline;
mod transcript;

use scripted_model::Reply;
use serde_json::Value;

use crate::world::World;

/// A failure that is tried again at once.
pub fn overloaded() -> Reply {
    Reply::error(503, "overloaded").with_header("retry-after", "0")
}

impl World {
    /// What a subcommand of `inspect` prints.
    pub fn inspected(&self, arguments: &[&str]) -> String {
        self.reeve(&[&["inspect"], arguments].concat()).expect(0).stdout
    }

    fn traced(&self, session: &str, flags: &[&str]) -> Value {
        self.inspected(&[&["trace", session, "--json"], flags].concat()).parse().unwrap()
    }

    /// As if the entries that meet the condition had been written so much earlier.
    pub fn backdate_entries(&self, condition: &str, milliseconds: i64) {
        let sql = format!(
            "DROP TRIGGER IF EXISTS entries_are_append_only;
             UPDATE entries SET time_ms = time_ms - {milliseconds},
                 json = json_replace(json, '$.timing.start_ms', json ->> '$.timing.start_ms' - {milliseconds})
             WHERE {condition}"
        );
        self.database().execute_batch(&sql).unwrap();
    }
}

fn spans<'a>(trace: &'a Value, kind: &str) -> Vec<&'a Value> {
    trace["spans"].as_array().unwrap().iter().filter(|span| span["kind"] == kind).collect()
}

/// These fields of each item, as one text.
fn brief<'a>(items: impl IntoIterator<Item = &'a Value>, fields: &[&str]) -> Vec<String> {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let describe = |item: &Value| fields.iter().map(|field| word(&item[field])).collect::<Vec<_>>().join(" ");
    items.into_iter().map(describe).collect()
}
