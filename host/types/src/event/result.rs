//! The end of a turn.

use serde::{Deserialize, Serialize};

use super::Denial;
use crate::{SessionId, Usage};

/// How a turn ended.
#[derive(Clone, Debug, Serialize)]
pub struct TurnResult {
    /// The session that it belongs to.
    pub session: SessionId,
    /// How it ended.
    pub status: Status,
    /// The final answer, as far as it got. Empty if there is none.
    pub text: String,
    /// Tokens used.
    pub usage: Usage,
    /// In US dollars, where the model's prices are known.
    pub cost: Option<f64>,
    /// Every effect that was refused.
    pub denials: Vec<Denial>,
    /// Files that tools changed, relative to the workspace. Those changed by commands are not known.
    pub changed_files: Vec<String>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    /// Which limit ended it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<Limit>,
    /// How the command that verifies the work has fared, if the turn has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify: Option<CheckOutcome>,
    /// The same for the answer's schema. If that has passed, `text` is the JSON value alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<CheckOutcome>,
    /// Makes other programs match it with `..`, as it may gain fields.
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: (),
}

/// How a check of a turn's work has fared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CheckOutcome {
    /// False also if the turn ended before the check.
    pub passed: bool,
    /// How often it has sent the model back.
    pub rounds: u32,
}

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// With an answer.
    Done,
    /// With an error.
    Failed,
    /// At a limit, or with no answer.
    Limit,
    /// With the command that verifies the work still failing.
    VerifyFailed,
    /// With an answer that does not satisfy its schema.
    SchemaFailed,
    /// With an effect refused, where the turn was told to count that as failure.
    Denied,
    /// Because it was cancelled.
    Interrupted,
}

/// What cut a turn short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// The number of model requests.
    Steps,
    /// The time allowed.
    Time,
    /// The tokens allowed.
    Tokens,
    /// The money allowed.
    Cost,
    /// The model kept making the same calls.
    Loop,
    /// The goal's tokens or continuations.
    Goal,
    /// The longest reply that the model may give.
    Length,
    /// The model stopped without an answer.
    NoAnswer,
}

/// Why a turn failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Failure {
    /// The cause, for programs.
    pub kind: FailureKind,
    /// The cause and the fix, for people.
    pub message: String,
    /// The same turn may succeed later, as after a rate limit or an outage.
    #[serde(default)]
    pub is_transient: bool,
}

impl Failure {
    #[doc(hidden)]
    pub fn new(kind: FailureKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string(), is_transient: false }
    }
}

/// The cause of a failed turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureKind {
    /// The server could not be reached, or the stream broke.
    Network,
    /// The server reported an error.
    Provider,
    /// The server did not accept the key.
    Authentication,
    /// The conversation is too long for the model.
    ContextOverflow,
    /// The model or a filter declined to answer.
    Refusal,
    /// The turn asks for what its model cannot do.
    Unsupported,
    /// The provider's component misbehaved.
    Plugin,
    /// The session, or a required audit record, could not be saved.
    Storage,
    /// A hook blocked the prompt or a compaction that the turn needs, or failed there.
    Hook,
}
