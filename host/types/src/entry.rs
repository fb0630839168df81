//! What a session's log holds. These types are stored, so their JSON must not change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Agenda, Check, Commission, Content, Digest, Effect, FailedRequest, Failure, FileChange, Limit, Reply, Status,
    Timing, ToolResult, ToolSpec, Usage,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// The first entry. `front_end` is what opened the session, such as `run`.
    Session {
        workspace: String,
        front_end: String,
        title: String,
        /// Where the user was, if that is a folder within the workspace.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        folder: Option<String>,
        /// For a fork: the session whose entries it has, up to which sequence number.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent: Option<(String, u64)>,
    },
    /// Follows the first entry of a sub-agent's session.
    Commission(Commission),
    /// How the user has filed the session, from here on.
    Filing {
        is_archived: bool,
        is_pinned: bool,
    },
    /// The session goes on in another workspace.
    Move {
        workspace: String,
    },
    /// The user gave the session another title.
    Title {
        title: String,
    },
    /// Fixes the start of every request until the next segment.
    Segment(Segment),
    /// Sections that have changed since the model was told them.
    Update {
        sections: Vec<Section>,
    },
    /// What the model is told once it becomes relevant. Each section is a message.
    Addendum {
        sections: Vec<Section>,
    },
    /// The addenda of these names are sent no more.
    Withdrawn {
        names: Vec<String>,
    },
    /// One message of these sections stands for all before it, but for the `kept` entries, which follow it.
    Handoff {
        sections: Vec<Section>,
        kept: Vec<u64>,
        /// No model made its summary.
        is_local: bool,
    },
    /// From here on these entries are sent as the given texts, and those before `images_before` without images.
    Fold {
        results: BTreeMap<u64, String>,
        images_before: u64,
    },
    /// A request that is no step of a turn, such as one for a summary.
    Consultation {
        purpose: String,
        model: String,
        usage: Usage,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cost: Option<f64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        timing: Option<Timing>,
    },
    FailedRequest(FailedRequest),
    /// An effect that was refused.
    Denial {
        call_id: String,
        plugin: String,
        capability: String,
        by: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        source: Option<String>,
    },
    /// A rule has found that the model stopped too early.
    Nudge {
        rule: String,
        evidence: String,
        sent_back: bool,
    },
    Check(Check),
    /// A word from the host to the model.
    Notice {
        text: String,
    },
    /// A server refused the reasoning of the replies so far, so it is sent no more.
    StaleReasoning {},
    /// The mode, the plan and the goal from here on.
    Agenda(Agenda),
    TurnStart {
        model: String,
        /// Its answer must satisfy a schema, which does not bind the next turn.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        has_schema: bool,
    },
    User {
        content: Vec<Content>,
    },
    Assistant(Reply),
    ToolResult {
        #[serde(flatten)]
        result: ToolResult,
        title: String,
        /// The content that the call saw in, or gave to, each file. `None` is a removed file.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        seen: BTreeMap<String, Option<Digest>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        source: Option<Source>,
        /// The tool that did the work, if the one that was called handed over to it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        ran: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        timing: Option<Timing>,
    },
    /// The whole of a result that the model gets only part of. Its text is a blob.
    Output {
        call_id: String,
        digest: Digest,
    },
    /// Committed before the effect begins. Without an outcome, it may or may not have happened.
    Intent {
        call_id: String,
        plugin: String,
        effect: Effect,
    },
    /// How the intent at sequence number `intent` ended.
    Outcome {
        intent: u64,
        outcome: String,
    },
    TurnEnd {
        status: Status,
        usage: Usage,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cost: Option<f64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        limit: Option<Limit>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<Failure>,
    },
    /// The user took back the turns that began at these sequence numbers.
    Undo {
        turns: Vec<u64>,
        files: Vec<FileChange>,
        notice: String,
    },
}

/// Where all of a result came from, if it can be had from there again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Files,
    History,
    /// The entries by their ids, each with the fingerprint that it had.
    Memory(BTreeMap<String, Digest>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub system: Vec<Section>,
    pub tools: Vec<ToolSpec>,
    /// The first message.
    pub context: Vec<Section>,
}

/// Something that the model is told, word for word, under a name that it is not told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub name: String,
    pub text: String,
}

impl Section {
    /// Of a handoff.
    pub const SUMMARY: &str = "summary";

    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    pub fn join(sections: &[Self]) -> String {
        sections.iter().map(|section| section.text.as_str()).collect::<Vec<_>>().join("\n\n")
    }
}

/// Whose words an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    User,
    Model,
    Tool,
    Host,
}

impl Origin {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Model => "model",
            Self::Tool => "tool",
            Self::Host => "host",
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum UnreadableEntry {
    #[error("it was written by a newer Reeve")]
    Newer,
    #[error("it is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
}

impl Entry {
    /// The version of every kind's JSON. A kind whose JSON changes meaning gets one of its own.
    pub const VERSION: u32 = 1;

    /// The purpose of a consultation that sums up a sub-agent's turn, whose requests are in its own log.
    pub const DELEGATED: &str = "agent";

    const KINDS: [&str; 28] = [
        "session",
        "commission",
        "filing",
        "move",
        "title",
        "segment",
        "update",
        "addendum",
        "withdrawn",
        "handoff",
        "fold",
        "consultation",
        "failed_request",
        "denial",
        "nudge",
        "check",
        "notice",
        "stale_reasoning",
        "agenda",
        "turn_start",
        "user",
        "assistant",
        "tool_result",
        "output",
        "intent",
        "outcome",
        "turn_end",
        "undo",
    ];

    pub fn origin(&self) -> Origin {
        match self {
            Self::User { .. } => Origin::User,
            Self::Assistant(_) => Origin::Model,
            Self::ToolResult { .. } | Self::Output { .. } => Origin::Tool,
            _ => Origin::Host,
        }
    }

    /// The text of a message or of a summary, which is what a search goes through.
    pub fn words(&self) -> Option<String> {
        match self {
            Self::User { content } => Some(Content::text_of(content)),
            Self::Assistant(reply) => Some(reply.text()),
            Self::Handoff { sections, .. } => {
                sections.iter().find(|section| section.name == Section::SUMMARY).map(|summary| summary.text.clone())
            }
            _ => None,
        }
    }

    /// The entry's kind and JSON.
    pub fn to_row(&self) -> serde_json::Result<(String, String)> {
        let tagged = serde_json::to_string(self)?;
        let row: BTreeMap<String, &serde_json::value::RawValue> = serde_json::from_str(&tagged)?;
        Ok(row.into_iter().next().map(|(kind, json)| (kind, json.get().into())).unwrap_or_default())
    }

    /// `None` for a kind that this release does not know, which stays stored and is skipped.
    pub fn from_row(kind: &str, version: u32, json: &str) -> Result<Option<Self>, UnreadableEntry> {
        if !Self::KINDS.contains(&kind) {
            return Ok(None);
        }
        if version > Self::VERSION {
            return Err(UnreadableEntry::Newer);
        }
        Ok(Some(serde_json::from_str(&format!(r#"{{"{kind}":{json}}}"#))?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The stored format. A release that fails here cannot open what an earlier one wrote.
    const ROWS: [(&str, &str); 28] = [
        ("session", r#"{"workspace":"/w","front_end":"run","title":"t","folder":"/w/a","parent":["p",9]}"#),
        ("commission", r#"{"parent":"p","number":1,"path":"2.1","kind":"explore","owner":"agent/agent","role":"r"}"#),
        ("filing", r#"{"is_archived":true,"is_pinned":false}"#),
        ("move", r#"{"workspace":"/v"}"#),
        ("title", r#"{"title":"t"}"#),
        (
            "segment",
            r#"{"system":[{"name":"n","text":"t"}],"tools":[{"name":"n","description":"d","parameters":"{}"}],"context":[]}"#,
        ),
        ("update", r#"{"sections":[{"name":"n","text":"t"}]}"#),
        ("addendum", r#"{"sections":[{"name":"n","text":"t"}]}"#),
        ("withdrawn", r#"{"names":["n"]}"#),
        ("handoff", r#"{"sections":[{"name":"summary","text":"t"}],"kept":[4,7],"is_local":false}"#),
        ("fold", r#"{"results":{"7":"t"},"images_before":9}"#),
        (
            "consultation",
            r#"{"purpose":"summary","model":"p/m","usage":{"input":3,"cached":2,"output":1},"cost":0.5,"timing":{"start_ms":9,"duration_ms":2}}"#,
        ),
        (
            "failed_request",
            r#"{"model":"p/m","error":{"kind":"network","message":"t","is_transient":true},"timing":{"start_ms":9,"duration_ms":2},"usage":{"input":3,"cached":2,"output":1},"cost":0.5}"#,
        ),
        ("denial", r#"{"call_id":"i","plugin":"p","capability":"write:a","by":"rule","source":"s"}"#),
        ("nudge", r#"{"rule":"r","evidence":"t","sent_back":true}"#),
        (
            "check",
            r#"{"name":"verify","passed":false,"sent_back":true,"text":"t","timing":{"start_ms":9,"duration_ms":2}}"#,
        ),
        ("notice", r#"{"text":"t"}"#),
        ("stale_reasoning", "{}"),
        (
            "agenda",
            r#"{"mode":"pair","plan":[{"text":"t","status":"in_progress"}],"goal":{"objective":"o","status":"active","token_budget":9,"tokens_used":1,"continuations":2}}"#,
        ),
        ("turn_start", r#"{"model":"p/m","has_schema":true}"#),
        (
            "user",
            r#"{"content":[{"text":"t"},{"image":{"digest":"00","media_type":"image/png","size":9,"width":2,"height":1}}]}"#,
        ),
        (
            "assistant",
            r#"{"model":"p/m","parts":[{"reasoning":"r"},{"text":"t"},{"tool_call":{"id":"i","name":"n","arguments":"{"}},{"opaque":"o"}],"stop":"end","usage":{"input":3,"cached":2,"output":1},"cost":0.5,"timing":{"start_ms":9,"duration_ms":2,"first_token_ms":1}}"#,
        ),
        (
            "tool_result",
            r#"{"call_id":"i","name":"n","content":[{"text":"t"}],"is_error":false,"title":"t","seen":{"/w/a":"00","/w/b":null},"source":"files","ran":"m","timing":{"start_ms":9,"duration_ms":2}}"#,
        ),
        ("output", r#"{"call_id":"i","digest":"00"}"#),
        (
            "intent",
            r#"{"call_id":"i","plugin":"p","effect":{"files":[{"path":"/w/a","before":{"file":{"digest":"00","mode":420}},"after":"absent"}]}}"#,
        ),
        ("outcome", r#"{"intent":7,"outcome":"exit 0"}"#),
        ("turn_end", r#"{"status":"limit","usage":{"input":0,"cached":0,"output":0},"cost":0.5,"limit":"steps"}"#),
        (
            "undo",
            r#"{"turns":[2],"files":[{"path":"/w/a","before":{"link":{"target":"b"}},"after":{"folder":{"mode":null}}}],"notice":"t"}"#,
        ),
    ];

    #[test]
    fn every_kind_keeps_its_stored_form() {
        assert_eq!(ROWS.map(|row| row.0), Entry::KINDS);
        for (kind, json) in ROWS {
            let entry = Entry::from_row(kind, 1, json).unwrap().unwrap();
            assert_eq!(entry.to_row().unwrap(), (kind.to_owned(), json.to_owned()));
        }
    }
}
