//! Candidates to events.

use provider_common::{Events, Protocol, calls, count, items, text_of};
use reeve_plugin::provider::{Event, FailureKind, Message, Options, Position, Request, StopReason};
use reeve_plugin::serde_json::{Value, json};

const BLOCKS: [&str; 11] = [
    "BLOCKLIST",
    "ESCALATION",
    "IMAGE_PROHIBITED_CONTENT",
    "IMAGE_SAFETY",
    "LANGUAGE",
    "MODEL_ARMOR",
    "PROHIBITED_CONTENT",
    "PUP_LIMITED_DISABLED",
    "RECITATION",
    "SAFETY",
    "SPII",
];
const GLITCHES: [&str; 5] =
    ["MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "OTHER", "TOO_MANY_TOOL_CALLS", "UNEXPECTED_TOOL_CALL"];

#[derive(Default)]
pub struct Reply {
    finish_reason: Option<String>,
}

impl Protocol for Reply {
    const REPLY: &str = "one of Gemini's API";

    fn encode(options: &Options, position: Position, messages: &[Message]) -> Request {
        super::encode::request(options, position, messages)
    }

    fn event(&mut self, event: &Value, out: &mut Events) {
        let (candidate, usage) = (&event["candidates"][0], &event["usageMetadata"]);
        items(&candidate["content"]["parts"]).iter().for_each(|one| part(one, out));
        if let Some(reason) = candidate["finishReason"].as_str().filter(|reason| !reason.is_empty()) {
            self.finish_reason = Some(reason.into());
        }
        if let Some(input) = usage["promptTokenCount"].as_u64() {
            let output = count(&usage["candidatesTokenCount"]).saturating_add(count(&usage["thoughtsTokenCount"]));
            out.usage(input, [count(&usage["cachedContentTokenCount"]), 0], output);
            // Otherwise the usage may be yet to come.
            self.end(false, out);
        }
        if event["promptFeedback"]["blockReason"].is_string() {
            out.stop(StopReason::Refusal);
        }
    }

    /// A gateway that drops `alt=sse` gives all the events as an array.
    fn whole(&mut self, body: &Value, out: &mut Events) -> bool {
        let events = if body.is_array() { items(body) } else { std::slice::from_ref(body) };
        events
            .iter()
            .for_each(|event| if event["error"].is_null() { self.event(event, out) } else { out.error(event) });
        events
            .iter()
            .any(|event| ["candidates", "promptFeedback", "usageMetadata"].iter().any(|key| !event[key].is_null()))
    }

    fn end(&mut self, _: bool, out: &mut Events) {
        match self.finish_reason.as_deref() {
            None => {}
            Some("MAX_TOKENS" | "CONTINUATION") => out.stop(StopReason::Length),
            Some(reason @ "MISSING_THOUGHT_SIGNATURE") => out.fail(FailureKind::StaleReasoning, reason.into()),
            Some(reason) if BLOCKS.contains(&reason) => out.stop(StopReason::Refusal),
            Some(reason) if GLITCHES.contains(&reason) => out.give_up(reason),
            Some(_) => out.stop(StopReason::End),
        }
    }
}

fn part(part: &Value, out: &mut Events) {
    let (call, signature) = (&part["functionCall"], &part["thoughtSignature"]);
    if call.is_object() {
        if signature.is_string() {
            out.opaque(&json!({"thoughtSignature": signature}));
        }
        let arguments = calls::arguments_in(&call["args"]);
        return out.push(Event::ToolCall(calls::new(text_of(&call["id"]), text_of(&call["name"]), &arguments)));
    }
    let is_thought = part["thought"] == true;
    out.fragment(if is_thought { Event::Reasoning } else { Event::Text }, &part["text"]);
    if signature.is_string() {
        let mut signed = json!({"text": text_of(&part["text"]), "thoughtSignature": signature});
        if is_thought {
            signed["thought"] = true.into();
        }
        out.opaque(&signed);
    }
}
