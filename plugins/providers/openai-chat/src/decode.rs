//! Response bytes to events.

use std::mem::take;

use reeve_plugin::provider::{Event, Failure, FailureKind, StopReason, Usage};
use reeve_plugin::serde_json::{self, Value};
use reeve_plugin::sse;

use crate::calls::Calls;
use crate::echo::Echo;
use crate::errors;

#[derive(Default)]
pub struct Decoder {
    parser: sse::Parser,
    is_stream: bool,
    /// The body so far, until it proves to be a stream.
    plain_body: Vec<u8>,
    calls: Calls,
    echo: Echo,
    finish_reason: Option<String>,
    refused: bool,
    ended: bool,
    events: Vec<Event>,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        for event in self.parser.feed(bytes) {
            self.event(&event);
        }
        if !self.is_stream {
            self.plain_body.extend_from_slice(bytes);
        }
        take(&mut self.events)
    }

    pub fn finish(&mut self) -> Vec<Event> {
        if let Some(event) = self.parser.finish() {
            self.event(&event);
        }
        if !self.is_stream {
            self.whole_body();
        }
        if !self.ended && self.finish_reason.is_some() {
            self.stop();
        }
        take(&mut self.events)
    }

    fn event(&mut self, event: &sse::Event) {
        self.is_stream = true;
        let data = event.data.trim();
        if self.ended || data.is_empty() {
            return;
        }
        if data == "[DONE]" {
            return self.stop();
        }
        match serde_json::from_str::<Value>(data) {
            _ if event.name == "error" => self.fail(errors::from_stream(data.as_bytes())),
            Ok(chunk) => self.chunk(&chunk, "delta"),
            Err(_) if !matches!(event.name.as_str(), "" | "message") => {}
            // Skipping it could drop part of a call's arguments unnoticed.
            Err(error) => self.fail(Failure::new(FailureKind::Transient, format!("the stream is garbled: {error}"))),
        }
    }

    /// A server that ignores `stream`, or one that is no model server.
    fn whole_body(&mut self) {
        let body = take(&mut self.plain_body);
        match serde_json::from_slice::<Value>(&body) {
            Ok(reply) if reply["choices"].is_array() || !reply["error"].is_null() => {
                self.finish_reason = Some("stop".into());
                self.chunk(&reply, "message");
            }
            Err(_) if !body.trim_ascii_start().starts_with(b"<") => {}
            _ => {
                let message = "the response is not a chat completion; base_url usually ends in /v1";
                self.fail(Failure::new(FailureKind::Permanent, message));
            }
        }
    }

    fn chunk(&mut self, chunk: &Value, content_key: &str) {
        let choice = &chunk["choices"][0];
        self.delta(&choice[content_key]);
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            // Some repeat it as `stop` on the usage chunk, which must not hide a cut.
            if reason != "stop" || self.finish_reason.is_none() {
                self.finish_reason = Some(reason.into());
            }
        }
        self.events.extend(usage(&chunk["usage"]).or_else(|| usage(&chunk["x_groq"]["usage"])).map(Event::Usage));
        if let Some(holder) = [chunk, choice].into_iter().find(|holder| !holder["error"].is_null()) {
            self.fail(errors::from_stream(holder.to_string().as_bytes()));
        }
    }

    fn delta(&mut self, delta: &Value) {
        self.echo.used_reasoning_content |= delta["reasoning_content"].is_string();
        // The three fields repeat each other where a server sends more than one.
        let said = self.emit(Event::Reasoning, &delta["reasoning_content"])
            || self.emit(Event::Reasoning, &delta["reasoning"]);
        for detail in items(&delta["reasoning_details"]) {
            if !said && !self.emit(Event::Reasoning, &detail["text"]) {
                self.emit(Event::Reasoning, &detail["summary"]);
            }
            self.echo.add_detail(detail);
        }
        self.emit(Event::Text, &delta["content"]);
        for part in items(&delta["content"]) {
            for thought in items(&part["thinking"]) {
                self.emit(Event::Reasoning, &thought["text"]);
            }
            self.emit(Event::Text, &part["text"]);
        }
        self.refused |= self.emit(Event::Text, &delta["refusal"]);
        for fragment in items(&delta["tool_calls"]) {
            self.calls.add(fragment);
        }
    }

    /// Reports `value` if it is text, and says whether it was.
    fn emit(&mut self, event: fn(String) -> Event, value: &Value) -> bool {
        let text = value.as_str().filter(|text| !text.is_empty());
        self.events.extend(text.map(|text| event(text.into())));
        text.is_some()
    }

    fn stop(&mut self) {
        let reason = match self.finish_reason.as_deref() {
            Some(reason @ ("error" | "insufficient_system_resource")) => {
                let message = format!("the server gave up on the reply ({reason})");
                return self.fail(Failure::new(FailureKind::Transient, message));
            }
            Some("content_filter") => StopReason::Refusal,
            _ if self.refused => StopReason::Refusal,
            Some("length" | "model_length") => StopReason::Length,
            _ => StopReason::End,
        };
        let mut echo = take(&mut self.echo);
        for (call, extra_content) in take(&mut self.calls).finish(reason != StopReason::End) {
            self.events.push(Event::ToolCall(call));
            echo.call_extras.push(extra_content);
        }
        self.events.extend(echo.into_opaque().map(Event::Opaque));
        self.events.push(Event::Stop(reason));
        self.ended = true;
    }

    fn fail(&mut self, failure: Failure) {
        self.events.push(Event::Failed(failure));
        self.ended = true;
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn usage(report: &Value) -> Option<Usage> {
    let input = report["prompt_tokens"].as_u64()?;
    let cached =
        report["prompt_tokens_details"]["cached_tokens"].as_u64().or(report["prompt_cache_hit_tokens"].as_u64());
    let completion = report["completion_tokens"].as_u64().unwrap_or(0);
    let reasoning = report["completion_tokens_details"]["reasoning_tokens"].as_u64().unwrap_or(0);
    // xAI leaves reasoning out of the completion, which only its total reveals.
    let with_reasoning = completion.saturating_add(reasoning);
    let is_left_out = report["total_tokens"].as_u64() == input.checked_add(with_reasoning);
    let output = if is_left_out { with_reasoning } else { completion };
    Some(Usage { input, cached: cached.unwrap_or(0), output, extra: None })
}
