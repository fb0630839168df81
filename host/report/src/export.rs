//! All that is stored, as lines of JSON. The format may only gain fields and types.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use reeve_engine::Sessions;
use reeve_store::Record;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::Error;

const VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Line<'a> {
    Export {
        version: u32,
    },
    Session {
        id: &'a str,
        workspace: &'a str,
        title: &'a str,
        created_ms: i64,
        updated_ms: i64,
    },
    Entry {
        session: &'a str,
        seq: i64,
        time_ms: i64,
        kind: &'a str,
        version: i64,
        origin: &'a str,
        #[serde(flatten)]
        body: Body,
    },
    Blob {
        session: &'a str,
        digest: &'a str,
        base64: String,
    },
    Audit {
        session: &'a str,
        #[serde(flatten)]
        body: Body,
    },
    Letter {
        recipient: &'a str,
        #[serde(flatten)]
        body: Body,
    },
    PluginState {
        owner: &'a str,
        workspace: &'a str,
        key: &'a str,
        base64: String,
    },
    /// An export without it was cut short.
    End {
        records: u64,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// Not parsed and written again, which could change a number.
    Data(Box<RawValue>),
    /// A row that is damaged is kept too.
    Base64(String),
}

impl Body {
    fn of(stored: &[u8]) -> Self {
        // Valid JSON has these only between its tokens.
        let on_one_line = |json: &RawValue| RawValue::from_string(json.get().replace(['\n', '\r', '\t'], " "));
        serde_json::from_slice(stored)
            .and_then(on_one_line)
            .map_or_else(|_| Self::Base64(STANDARD.encode(stored)), Self::Data)
    }
}

impl<'a> From<Record<'a>> for Line<'a> {
    fn from(record: Record<'a>) -> Self {
        match record {
            Record::Session { id, workspace, title, created_ms, updated_ms } => {
                Self::Session { id, workspace, title, created_ms, updated_ms }
            }
            Record::Entry { session, seq, time_ms, kind, version, origin, json } => {
                Self::Entry { session, seq, time_ms, kind, version, origin, body: Body::of(json) }
            }
            Record::Blob { session, digest, bytes } => Self::Blob { session, digest, base64: STANDARD.encode(bytes) },
            Record::Audit { session, json } => Self::Audit { session, body: Body::of(json) },
            Record::Letter { recipient, json } => Self::Letter { recipient, body: Body::of(json) },
            Record::PluginState { owner, workspace, key, value } => {
                Self::PluginState { owner, workspace, key, base64: STANDARD.encode(value) }
            }
        }
    }
}

/// Hands over the lines for these sessions and their sub-agents, or for the whole home, while `write` returns true.
pub fn export(
    sessions: &Sessions,
    only: Option<&[&str]>,
    write: &mut dyn FnMut(&Line<'_>) -> bool,
) -> Result<(), Error> {
    let (mut goes_on, mut records) = (write(&Line::Export { version: VERSION }), 0);
    if let Some(store) = sessions.store().filter(|_| goes_on) {
        store.dump(only, &mut |record| {
            records += 1;
            goes_on = write(&record.into());
            goes_on
        })?;
    }
    if goes_on {
        write(&Line::End { records });
    }
    Ok(())
}
