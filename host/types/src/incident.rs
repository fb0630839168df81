//! What a log holds for people alone. The model is never sent it. These types are stored, so their JSON must not change.

use serde::{Deserialize, Serialize};

use crate::{Failure, Usage};

/// When a request, a call or a check began, and how long it took.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    /// Since 1970.
    pub start_ms: i64,
    pub duration_ms: u64,
    /// From the start of a request to the first part of its reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_token_ms: Option<u64>,
}

/// A step's request that brought no reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedRequest {
    pub model: String,
    pub error: Failure,
    pub timing: Timing,
    /// What it used all the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}

/// What was made of an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// `verify` or `schema`.
    pub name: String,
    pub passed: bool,
    pub sent_back: bool,
    /// The command and its output, or what is wrong with the answer.
    pub text: String,
    pub timing: Timing,
}
