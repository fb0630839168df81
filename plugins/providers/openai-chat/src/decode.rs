//! Chunks to events.

use std::mem::take;

use provider_common::{Events, Protocol, count, items, text_of};
use reeve_plugin::provider::{Event, Message, Options, Position, Request, StopReason};
use reeve_plugin::serde_json::Value;

use super::calls::Calls;
use super::echo::Echo;
use super::tags::Tags;

#[derive(Default)]
pub struct Reply {
    calls: Calls,
    echo: Echo,
    tags: Tags,
    finish_reason: Option<String>,
    refused: bool,
}

impl Protocol for Reply {
    const REPLY: &str = "a chat completion";

    fn encode(options: &Options, position: Position, messages: &[Message]) -> Request {
        super::encode::request(options, position, messages)
    }

    fn event(&mut self, chunk: &Value, out: &mut Events) {
        self.chunk(chunk, "delta", out);
    }

    fn whole(&mut self, body: &Value, out: &mut Events) -> bool {
        let is_reply = body["choices"].is_array();
        if is_reply {
            self.chunk(body, "message", out);
            self.end(true, out);
        }
        is_reply
    }

    fn end(&mut self, is_marked: bool, out: &mut Events) {
        let reason = match self.finish_reason.as_deref() {
            None if !is_marked => return,
            Some(reason @ ("error" | "insufficient_system_resource")) => return out.give_up(reason),
            Some("content_filter") => StopReason::Refusal,
            _ if self.refused => StopReason::Refusal,
            Some("length" | "model_length") => StopReason::Length,
            _ => StopReason::End,
        };
        self.tags.finish(out);
        let mut echo = take(&mut self.echo);
        for (call, extra_content) in take(&mut self.calls).finish(reason != StopReason::End) {
            out.push(Event::ToolCall(call));
            echo.call_extras.push(extra_content);
        }
        echo.into_opaque().into_iter().for_each(|data| out.push(Event::Opaque(data)));
        out.stop(reason);
    }
}

impl Reply {
    fn chunk(&mut self, chunk: &Value, content_key: &str, out: &mut Events) {
        let choice = &chunk["choices"][0];
        self.delta(&choice[content_key], out);
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            // Some repeat it as `stop` on the usage chunk, which must not hide a cut.
            if reason != "stop" || self.finish_reason.is_none() {
                self.finish_reason = Some(reason.into());
            }
        }
        if let Some(report) =
            [&chunk["usage"], &chunk["x_groq"]["usage"]].into_iter().find(|report| report["prompt_tokens"].is_u64())
        {
            usage(report, out);
        }
        if !choice["error"].is_null() {
            out.error(choice);
        }
    }

    fn delta(&mut self, delta: &Value, out: &mut Events) {
        self.echo.used_reasoning_content |= delta["reasoning_content"].is_string();
        // The three fields repeat each other where a server sends more than one.
        let said = out.fragment(Event::Reasoning, &delta["reasoning_content"])
            || out.fragment(Event::Reasoning, &delta["reasoning"]);
        for detail in items(&delta["reasoning_details"]) {
            if !said && !out.fragment(Event::Reasoning, &detail["text"]) {
                out.fragment(Event::Reasoning, &detail["summary"]);
            }
            self.echo.add_detail(detail);
        }
        self.tags.add(text_of(&delta["content"]), out);
        for part in items(&delta["content"]) {
            for thought in items(&part["thinking"]) {
                out.fragment(Event::Reasoning, &thought["text"]);
            }
            self.tags.add(text_of(&part["text"]), out);
        }
        self.refused |= out.fragment(Event::Text, &delta["refusal"]);
        for fragment in items(&delta["tool_calls"]) {
            self.calls.add(fragment);
        }
    }
}

fn usage(report: &Value, out: &mut Events) {
    let (input, details) = (count(&report["prompt_tokens"]), &report["prompt_tokens_details"]);
    let cached = details["cached_tokens"].as_u64().unwrap_or(count(&report["prompt_cache_hit_tokens"]));
    let completion = count(&report["completion_tokens"]);
    // xAI leaves reasoning out of the completion, which only its total reveals.
    let with_reasoning = completion.saturating_add(count(&report["completion_tokens_details"]["reasoning_tokens"]));
    let is_left_out = report["total_tokens"].as_u64() == input.checked_add(with_reasoning);
    out.usage(
        input,
        [cached, count(&details["cache_write_tokens"])],
        if is_left_out { with_reasoning } else { completion },
    );
}
