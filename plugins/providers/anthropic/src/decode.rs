//! Content blocks to events. A thinking block is kept whole as opaque data.

use provider_common::{Events, Protocol, calls, items, text_of};
use reeve_plugin::provider::{Event, Message, Options, Position, Request, StopReason};
use reeve_plugin::serde_json::{Value, json};

const COUNTS: [&str; 4] = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];

#[derive(Default)]
pub struct Reply {
    /// Those that have yet to be reported. Some servers close none until the end.
    blocks: Vec<Block>,
    counts: [u64; 4],
    stop_reason: Option<String>,
}

struct Block {
    index: Option<u64>,
    start: Value,
    /// A call's arguments, or the thinking.
    text: String,
    signature: String,
    is_closed: bool,
}

pub fn is_thinking(block: &Value) -> bool {
    matches!(text_of(&block["type"]), "thinking" | "redacted_thinking")
}

impl Protocol for Reply {
    const REPLY: &str = "a message of Anthropic's API";

    fn encode(options: &Options, position: Position, messages: &[Message]) -> Request {
        super::encode::request(options, position, messages)
    }

    fn event(&mut self, event: &Value, out: &mut Events) {
        let index = event["index"].as_u64();
        let block = self.blocks.iter_mut().rfind(|block| block.index == index);
        match (text_of(&event["type"]), block) {
            ("message_start", _) => self.usage(&event["message"]["usage"], out),
            ("content_block_start", _) => self.start(index, &event["content_block"], out),
            ("content_block_delta", Some(block)) => block.add(&event["delta"], out),
            ("content_block_delta", None) => out.give_up("it went on with a block that is not open"),
            ("content_block_stop", Some(block)) => block.is_closed = true,
            ("message_delta", _) => {
                self.stop_reason = event["delta"]["stop_reason"].as_str().map(String::from).or(self.stop_reason.take());
                self.usage(&event["usage"], out);
            }
            ("message_stop", _) => self.end(true, out),
            _ => {}
        }
    }

    fn whole(&mut self, message: &Value, out: &mut Events) -> bool {
        if !message["content"].is_array() {
            return false;
        }
        for block in items(&message["content"]) {
            self.start(None, block, out);
            self.blocks.iter_mut().for_each(|block| block.is_closed = true);
        }
        self.stop_reason = message["stop_reason"].as_str().map(String::from);
        self.usage(&message["usage"], out);
        self.end(true, out);
        true
    }

    fn end(&mut self, is_marked: bool, out: &mut Events) {
        let reason = match self.stop_reason.as_deref() {
            None if !is_marked => return,
            // A pause is for the server's own tools, and none is ever offered.
            Some(reason @ ("pause_turn" | "schema_enforcement_failed")) => return out.give_up(reason),
            Some("max_tokens" | "model_context_window_exceeded") => StopReason::Length,
            Some("refusal") => StopReason::Refusal,
            _ => StopReason::End,
        };
        self.blocks.drain(..).for_each(|block| block.report(reason != StopReason::End, out));
        out.stop(reason);
    }
}

impl Reply {
    fn start(&mut self, index: Option<u64>, start: &Value, out: &mut Events) {
        // A block that another follows was not cut.
        let closed = self.blocks.iter().take_while(|block| block.is_closed).count();
        self.blocks.drain(..closed).for_each(|block| block.report(false, out));
        let (text, signature) = Default::default();
        let mut block = Block { index, start: start.clone(), text, signature, is_closed: false };
        block.add(start, out);
        self.blocks.push(block);
    }

    fn usage(&mut self, report: &Value, out: &mut Events) {
        if report.is_object() {
            for (count, name) in self.counts.iter_mut().zip(COUNTS) {
                *count = report[name].as_u64().unwrap_or(*count);
            }
            let [fresh, cached, written, output] = self.counts;
            out.usage(fresh.saturating_add(cached).saturating_add(written), [cached, written], output);
        }
    }
}

impl Block {
    fn add(&mut self, delta: &Value, out: &mut Events) {
        out.fragment(Event::Text, &delta["text"]);
        out.fragment(Event::Reasoning, &delta["thinking"]);
        self.text.extend([text_of(&delta["thinking"]), text_of(&delta["partial_json"])]);
        self.signature += text_of(&delta["signature"]);
    }

    /// Of a reply that `was_cut`, a call counts only if its streamed arguments are whole.
    fn report(self, was_cut: bool, out: &mut Events) {
        let Self { start, text, signature, is_closed, .. } = self;
        match text_of(&start["type"]) {
            "tool_use" if !was_cut || calls::are_whole(&text) => {
                let arguments = if text.is_empty() { calls::arguments_in(&start["input"]) } else { text };
                out.push(Event::ToolCall(calls::new(text_of(&start["id"]), text_of(&start["name"]), &arguments)));
            }
            "thinking" if is_closed => {
                out.opaque(&json!({"type": "thinking", "thinking": text, "signature": signature}))
            }
            "redacted_thinking" => out.opaque(&json!({"type": "redacted_thinking", "data": start["data"]})),
            _ => {}
        }
    }
}
