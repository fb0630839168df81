//! A trace as data. The JSON of these types is what `inspect trace --json` prints, so it may only gain fields.

use reeve_store::SessionSummary;
use reeve_types::{Agent, Failure, FileChange, Limit, Status, Stop, Timing, Usage, text};
use serde::Serialize;

use crate::Spent;

const TITLE_CHARACTERS: usize = 160;

#[derive(Serialize)]
pub struct Trace {
    /// Of this format.
    pub version: u32,
    pub session: SessionSummary,
    /// A process has the session open.
    pub running: bool,
    /// Of the spans that are here.
    pub totals: Totals,
    pub turns: Vec<Turn>,
    /// The sub-agents that have a span here.
    pub agents: Vec<Agent>,
    /// In order of their start.
    pub spans: Vec<Span>,
    pub findings: Vec<Finding>,
}

/// Sub-agents' work included.
#[derive(Default, Serialize)]
pub struct Totals {
    #[serde(flatten)]
    pub spent: Spent,
    pub tool_calls: u64,
    pub failed_tool_calls: u64,
    pub refusals: u64,
}

#[derive(Serialize)]
pub struct Turn {
    /// From 1.
    pub number: u32,
    pub model: String,
    pub start_ms: i64,
    /// Up to its last entry, if it has no end.
    pub duration_ms: u64,
    pub state: State,
    /// `None` while it runs, and after a crash.
    pub status: Option<Status>,
    pub limit: Option<Limit>,
    pub error: Option<Failure>,
    /// It was copied from the session that this is a fork of.
    pub inherited: bool,
    pub totals: Totals,
}

impl Turn {
    /// In a few words.
    pub fn ending(&self) -> String {
        match (self.status, self.limit) {
            (Some(_), Some(limit)) => format!("limit ({})", word(&limit)),
            (Some(status), None) => word(&status),
            (None, _) if self.state == State::Running => "running".into(),
            (None, _) => "cut off".into(),
        }
    }
}

/// What JSON calls a variant.
pub fn word(variant: &impl Serialize) -> String {
    serde_json::to_string(variant).unwrap_or_default().replace('"', "")
}

/// Something that happened.
#[derive(Serialize)]
pub struct Span {
    /// It stays the same as the session goes on.
    pub id: String,
    /// The span that it is part of: an effect's or a refusal's call, or a sub-agent's turn.
    pub parent: Option<String>,
    /// `None` between turns.
    pub turn: Option<u32>,
    /// The `path` of the sub-agent that it belongs to.
    pub agent: Option<String>,
    /// Since 1970.
    pub start_ms: i64,
    /// `None` for a moment, and for what has no end on record.
    pub duration_ms: Option<u64>,
    pub state: State,
    /// One line for people.
    pub title: String,
    #[serde(flatten)]
    pub detail: Detail,
    /// The id of the call that an effect or a refusal is for.
    #[serde(skip)]
    pub(super) call: Option<String>,
}

impl Span {
    pub(super) fn new(title: &str, state: State, detail: Detail) -> Self {
        let (id, parent, turn, agent, start_ms, duration_ms, call) = Default::default();
        Self { id, parent, turn, agent, start_ms, duration_ms, state, title: Self::title(title), detail, call }
    }

    pub(super) fn title(words: &str) -> String {
        // Only so much is looked at, as it may be a whole file on one line.
        let words = words.trim_start();
        text::one_line(&words[..words.floor_char_boundary(TITLE_CHARACTERS * 8)], TITLE_CHARACTERS)
    }

    /// For the title of an effect, in which neither a line break nor an escape sequence may hide what follows.
    pub(super) fn verbatim(words: &str) -> String {
        text::spelled_out(&text::head_and_tail(words, TITLE_CHARACTERS * 8)).replace('\n', "\\n")
    }

    pub(super) fn of_call(self, call: String) -> Self {
        Self { call: Some(call), ..self }
    }

    pub(super) fn timed(mut self, timing: Option<Timing>) -> Self {
        self.set_timing(timing);
        self
    }

    pub(super) fn set_timing(&mut self, timing: Option<Timing>) {
        if let Some(Timing { start_ms, duration_ms, .. }) = timing {
            (self.start_ms, self.duration_ms) = (start_ms, Some(duration_ms));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Ok,
    Failed,
    Running,
    Interrupted,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Detail {
    Prompt {
        text: String,
        images: usize,
    },
    Model(ModelCall),
    Tool(ToolUse),
    Files {
        plugin: String,
        outcome: Option<String>,
        files: Vec<ChangedFile>,
    },
    Command {
        plugin: String,
        outcome: Option<String>,
        command: String,
        workdir: String,
        sandbox: String,
    },
    Request {
        plugin: String,
        outcome: Option<String>,
        method: String,
        url: String,
    },
    Refusal {
        plugin: String,
        capability: String,
        by: String,
        source: Option<String>,
    },
    Nudge {
        rule: String,
        text: String,
        sent_back: bool,
    },
    /// `check` is `verify` or `schema`.
    Check {
        check: String,
        text: String,
        sent_back: bool,
    },
    /// A hook that did more than let something pass.
    Hook {
        event: String,
        outcome: String,
    },
    /// What the host has told the model.
    Notice {
        text: String,
    },
    /// A change in what the model is sent.
    Context {
        change: ContextChange,
        text: String,
    },
    /// One turn of a sub-agent.
    Agent {
        session: String,
    },
    Undo {
        text: String,
    },
}

#[derive(Default, Serialize)]
pub struct ModelCall {
    pub model: String,
    /// Of a request that is no step, such as `summary`.
    pub purpose: Option<String>,
    /// `None` if the server reported none.
    pub usage: Option<Usage>,
    /// In US dollars. `None` is unknown.
    pub cost: Option<f64>,
    pub first_token_ms: Option<u64>,
    pub stop: Option<Stop>,
    pub text: String,
    pub reasoning: String,
    /// Why there was no reply.
    pub error: Option<String>,
}

#[derive(Serialize)]
pub struct ToolUse {
    pub name: String,
    pub call_id: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
    /// As the model got it.
    pub result: Option<String>,
    pub images: usize,
}

#[derive(Serialize)]
pub struct ChangedFile {
    /// Relative to the workspace, if it is within it.
    pub path: String,
    /// `created`, `changed` or `removed`.
    pub change: &'static str,
    /// The hunks of a unified diff, without a header.
    pub diff: Option<String>,
    /// Why there is none.
    pub no_diff: Option<&'static str>,
    #[serde(skip)]
    pub(crate) states: FileChange,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ContextChange {
    /// The start of the request is another.
    Segment,
    Compaction,
    Fold,
    Withdrawal,
    Move,
    ReasoningDropped,
    /// These two only append.
    Update,
    Addendum,
}

#[derive(Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    /// Of a cache miss.
    pub cause: Option<Cause>,
    /// That of its first span.
    pub turn: Option<u32>,
    pub message: String,
    /// The ids of those that it is about.
    pub spans: Vec<String>,
    /// Of a cache miss: how many were sent again at the full price.
    pub tokens: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Loop,
    RepeatedFailure,
    CacheMiss,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    FirstCall,
    ModelChange,
    Compaction,
    Fold,
    Withdrawal,
    Move,
    NewSegment,
    ReasoningDropped,
    Idle,
    /// No reply of the model has reported a cached token.
    NotReported,
    /// The request only added to the one before.
    Provider,
}
