//! What the logs say of a turn.
//!
//! Spans are at the level of errors, so that every record has their ids.

use std::fmt::Display;

use reeve_types::{Agent, Compaction, Denial, Event, Failure, Stop, TurnResult, Usage};
use serde::Serialize;
use tracing::field::{DisplayValue, display};
use tracing::{Span, debug, error, error_span, info, warn};

use crate::Session;
use crate::reply::Draft;

/// What follows these words in a warning is from the conversation.
const BEFORE_QUOTATIONS: [&str; 2] = ["does not satisfy the output schema", "was cut off."];

impl Session {
    /// A sub-agent's is within that of the turn which it works for.
    pub(crate) fn turn_span(&self) -> Span {
        let (id, turn) = (display(self.id()), self.conversation.turn() + 1);
        match self.delegation {
            None => error_span!("turn", session = id, turn),
            Some(_) => error_span!("agent", agent = id, agent_turn = turn),
        }
    }

    pub(crate) fn note_turn(&self) {
        let (front_end, workspace) = (self.engine.origin(), self.briefer.gate.workspace().display());
        info!(version = env!("CARGO_PKG_VERSION"), front_end, %workspace, model = self.model(), "turn began");
    }
}

/// One attempt at a reply, for a step or for another purpose.
pub fn note_request(model: &str, draft: &Draft, outcome: Result<Stop, &Failure>) {
    let ms = draft.timing().map(|timing| timing.duration_ms);
    let [input, cached, output] =
        draft.usage.map_or([None; 3], |usage| [usage.input, usage.cached, usage.output].map(Some));
    match outcome {
        Ok(stop) => info!(model, ms, stop = word(stop), input, cached, output, "model replied"),
        Err(Failure { kind, message, .. }) => warn!(model, ms, kind = word(kind), text = message, "model failed"),
    }
}

pub fn note_call(call: &str, tool: &str, arguments: &dyn Display) {
    info!(call, tool, "tool began");
    debug!(call, text = %arguments, "arguments");
}

pub fn note_result(call: &str, tool: &str, is_error: bool, text: &str) {
    info!(call, tool, is_error, bytes = text.len(), "tool ended");
    debug!(call, text, "result");
}

pub fn note_warning(message: &str) {
    let end = BEFORE_QUOTATIONS.iter().find_map(|words| Some(message.find(words)? + words.len()));
    warn!(text = &message[..end.unwrap_or(message.len())], "warning");
}

pub fn note(event: &Event) {
    match event {
        Event::Session { sandbox, .. } => info!(sandbox, "sandbox chosen"),
        Event::ToolCall { id, name, arguments, .. } => note_call(id, name, arguments),
        Event::ToolResult { id, name, is_error, text, .. } => note_result(id, name, *is_error, text),
        Event::Denied(Denial { id, plugin, capability, by, source, .. }) => {
            warn!(call = id, plugin, capability = outline(capability), %by, source, "refused");
        }
        Event::Retry { attempt, max_retries, delay_ms, fallback, .. } => {
            warn!(attempt, max_retries, delay_ms, fallback, "retrying");
        }
        Event::Compaction(Compaction { method, tokens_before, tokens_after, .. }) => {
            info!(method = word(method), tokens_before, tokens_after, "compacted");
        }
        Event::Task { id, has_ended: true, exit_code, .. } => info!(task = id, exit_code, "task ended"),
        Event::Agent(Agent { session, number, kind, status, .. }) => {
            info!(id = %session, number, %kind, %status, "sub-agent");
        }
        Event::Nudge { rule, sent_back, .. } => info!(rule, sent_back, "nudged"),
        Event::Verify { round, passed, exit_code, .. } => info!(round, passed, exit_code, "verified"),
        Event::Warning { message, .. } => note_warning(message),
        Event::Result(TurnResult { status, usage, cost, denials, changed_files, error, limit, .. }) => {
            error.iter().for_each(|error| error!(kind = word(error.kind), text = error.message, "turn failed"));
            let (status, limit, Usage { input, cached, output, .. }) = (word(status), limit.map(word), usage);
            let (refusals, changed_files) = (denials.len(), changed_files.len());
            info!(status, limit, input, cached, output, cost, refusals, changed_files, "turn ended");
        }
        _ => {}
    }
}

/// As the JSON events spell it.
fn word(value: impl Serialize) -> DisplayValue<String> {
    display(serde_json::to_string(&value).unwrap_or_default().replace('"', ""))
}

/// A command's arguments and a URL's query can hold any text.
fn outline(capability: &str) -> &str {
    let is_command = capability.starts_with("run:") || capability.starts_with("unsandboxed:");
    let is_end = |letter: char| letter == '?' || (is_command && (letter.is_whitespace() || letter == '='));
    capability.split(is_end).next().unwrap_or_default()
}
