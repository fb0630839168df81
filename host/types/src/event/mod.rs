//! What front ends are told. The JSON of these types is the `stream-json` format.

mod denial;
mod result;

use serde::Serialize;

pub use self::denial::{Decider, Denial};
pub use self::result::{CheckOutcome, Failure, FailureKind, Limit, Status, TurnResult};
use crate::{Agent, ChangedFile, Goal, Letter, SessionId, Step, Usage};

/// Something that happened in a turn.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The first event of a turn.
    #[non_exhaustive]
    Session { id: SessionId, schema_version: u32, model: String, sandbox: String },
    /// A fragment of the model's text.
    #[non_exhaustive]
    Text { text: String },
    /// A fragment of the model's reasoning.
    #[non_exhaustive]
    Reasoning { text: String },
    /// A call that is about to run. `arguments` is a string if the model's was not JSON.
    #[non_exhaustive]
    ToolCall { id: String, name: String, arguments: serde_json::Value },
    /// How a call is getting on, in its tool's words. `fraction` is from 0 to 1.
    #[non_exhaustive]
    Progress {
        id: String,
        message: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        fraction: Option<f64>,
    },
    /// What the host does for a call. It is sent only to a front end that asks for it.
    #[non_exhaustive]
    Activity {
        id: String,
        #[serde(flatten)]
        activity: Activity,
    },
    /// A message that steers the turn has joined the conversation. They do so in the order given.
    #[non_exhaustive]
    Steered { text: String },
    /// The end of a call. `text` is for the model and `title` for people.
    #[non_exhaustive]
    ToolResult { id: String, name: String, is_error: bool, text: String, title: String },
    /// An effect that was refused.
    Denied(Denial),
    /// Tokens used since the turn began.
    Usage(Usage),
    /// A request failed and will be sent again, to the `fallback` model if there is one. Its
    /// fragments so far are void.
    #[non_exhaustive]
    Retry {
        attempt: u32,
        max_retries: u32,
        delay_ms: u64,
        reason: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        fallback: Option<String>,
    },
    /// A model is asked for a summary of the conversation, which can take a while.
    #[non_exhaustive]
    Compacting {},
    /// The model is sent less of the conversation from here on.
    Compaction(Compaction),
    /// A message has named or triggered this skill, which goes with it.
    #[non_exhaustive]
    Skill { name: String },
    /// The plan has changed.
    #[non_exhaustive]
    Plan { steps: Vec<Step> },
    /// A goal is set, has ended, or has sent the model back.
    Goal(Goal),
    /// The model is told of a command in the background: of watched `lines`, or of its end. It has
    /// no `exit_code` if it was stopped.
    #[non_exhaustive]
    Task { id: u32, command: String, lines: Vec<String>, has_ended: bool, exit_code: Option<i32> },
    /// A sub-agent, at whatever depth, has started or ended.
    Agent(Agent),
    /// Another session's message has joined the conversation.
    Message(Letter),
    /// A rule finds that the model has stopped too early. If it is `sent_back`, the text so far is not the answer.
    #[non_exhaustive]
    Nudge { rule: String, evidence: String, sent_back: bool },
    /// The command that verifies the work has run, after the model was sent back `round` times.
    #[non_exhaustive]
    Verify { round: u32, passed: bool, exit_code: Option<i32>, output: String },
    /// Something for the user that does not stop the turn.
    #[non_exhaustive]
    Warning { message: String },
    /// The last event of a turn.
    Result(TurnResult),
}

impl Event {
    /// Goes up only if a reader of the present format would misread the new one.
    const SCHEMA_VERSION: u32 = 1;

    #[doc(hidden)]
    pub fn session(id: SessionId, model: String, sandbox: String) -> Self {
        Self::Session { id, schema_version: Self::SCHEMA_VERSION, model, sandbox }
    }
}

/// An effect as the host sees it, whatever the tool says of itself.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "activity", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Activity {
    /// A command starts.
    #[non_exhaustive]
    Command { command: String },
    /// It has printed this. `skipped_lines` before it came too fast to pass on.
    #[non_exhaustive]
    Output { text: String, skipped_lines: u64 },
    /// It has ended, with no code if it was stopped.
    #[non_exhaustive]
    Exit { code: Option<i32> },
    /// Files have changed as in this unified diff. The middle of a very long one is left out, with a mark.
    /// `files` says all of it in whole texts, or is empty: for a move, a link, a memory, and what is binary or large.
    #[non_exhaustive]
    Changes {
        diff: String,
        #[serde(skip)]
        files: Vec<ChangedFile>,
    },
    /// An HTTP request is sent.
    #[non_exhaustive]
    Request { method: String, url: String },
}

/// A conversation has been made shorter. All of it stays stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Compaction {
    /// How.
    pub method: CompactionMethod,
    /// The size of a request before.
    pub tokens_before: u64,
    /// An estimate of its size now.
    pub tokens_after: u64,
}

impl Compaction {
    #[doc(hidden)]
    pub fn new(method: CompactionMethod, tokens_before: u64, tokens_after: u64) -> Self {
        Self { method, tokens_before, tokens_after }
    }
}

/// How a conversation is made shorter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CompactionMethod {
    /// A model has summed it up.
    Summary,
    /// No model could, so Reeve has put excerpts together.
    LocalSummary,
    /// Old reads and images have become references.
    Fold,
}
