//! Output items to events.

use std::mem::take;

use provider_common::{Events, Protocol, calls, count, items, text_of};
use reeve_plugin::provider::{Event, Message, Options, Position, Request, StopReason};
use reeve_plugin::serde_json::{Value, json};

#[derive(Default)]
pub struct Reply {
    /// Calls that have begun and are not done, each with its `output_index` and its arguments.
    open_calls: Vec<(Value, Value, String)>,
    has_items: bool,
    /// Whether deltas have told the content of the open message, and of the open reasoning.
    has_told_text: bool,
    has_told_reasoning: bool,
    is_refusal: bool,
    /// A call whose arguments are not whole. Only the end says whether a limit cut it.
    doubtful: Vec<Value>,
}

impl Protocol for Reply {
    const REPLY: &str = "one of OpenAI's Responses API";

    fn encode(options: &Options, position: Position, messages: &[Message]) -> Request {
        super::encode::request(options, position, messages)
    }

    fn event(&mut self, event: &Value, out: &mut Events) {
        let (index, item, delta) = (&event["output_index"], &event["item"], &event["delta"]);
        match text_of(&event["type"]).trim_start_matches("response.") {
            "output_item.added" if item["type"] == "function_call" => {
                self.open_calls.push((index.clone(), item.clone(), calls::arguments_in(&item["arguments"])));
            }
            kind @ ("output_text.delta" | "refusal.delta") => {
                self.is_refusal |= kind == "refusal.delta";
                self.has_told_text |= out.fragment(Event::Text, delta);
            }
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                self.has_told_reasoning |= out.fragment(Event::Reasoning, delta);
            }
            "function_call_arguments.delta" => {
                if let Some((.., arguments)) = self.open_calls.iter_mut().rfind(|call| call.0 == *index) {
                    *arguments += text_of(delta);
                }
            }
            "output_item.done" => {
                let is_it = |call: &(Value, Value, String)| call.0 == *index && item["type"] == "function_call";
                let streamed = self.open_calls.iter().position(is_it).map(|at| self.open_calls.remove(at).2);
                self.item(with_arguments(item.clone(), streamed.unwrap_or_default()), out);
            }
            kind @ ("completed" | "incomplete" | "failed") => self.response(&event["response"], kind, out),
            _ => {}
        }
    }

    fn whole(&mut self, body: &Value, out: &mut Events) -> bool {
        let is_reply = body["output"].is_array();
        if is_reply {
            self.response(body, body["status"].as_str().unwrap_or("completed"), out);
        }
        is_reply
    }

    /// Only its own last event ends a reply.
    fn end(&mut self, _: bool, _: &mut Events) {}
}

impl Reply {
    fn item(&mut self, item: Value, out: &mut Events) {
        self.has_items = true;
        match text_of(&item["type"]) {
            "message" => {
                let is_told = take(&mut self.has_told_text);
                for part in items(&item["content"]).iter().filter(|_| !is_told) {
                    out.fragment(Event::Text, &part["text"]);
                    self.is_refusal |= out.fragment(Event::Text, &part["refusal"]);
                }
                out.opaque(&json!({"type": "message", "id": item["id"], "phase": item["phase"]}));
            }
            "reasoning" => self.reasoning(&item, out),
            "function_call" if item["status"] == "incomplete" => {}
            "function_call" if !calls::are_whole(text_of(&item["arguments"])) => self.doubtful.push(item),
            "function_call" => {
                take(&mut self.doubtful).iter().for_each(|earlier| call(earlier, out));
                call(&item, out);
            }
            _ => {}
        }
    }

    fn reasoning(&mut self, item: &Value, out: &mut Events) {
        let (summary, content) = (items(&item["summary"]), items(&item["content"]));
        if !take(&mut self.has_told_reasoning) {
            summary.iter().chain(content).for_each(|part| _ = out.fragment(Event::Reasoning, &part["text"]));
        }
        let mut echo = json!({"type": "reasoning", "summary": summary});
        for field in ["id", "encrypted_content"].into_iter().filter(|field| !text_of(&item[field]).is_empty()) {
            echo[field] = item[field].clone();
        }
        if !content.is_empty() {
            echo["content"] = content.into();
        }
        // With only an id, the server would look for an item that it was told not to store.
        if !content.is_empty() || echo["encrypted_content"].is_string() {
            out.opaque(&echo);
        }
    }

    fn response(&mut self, response: &Value, status: &str, out: &mut Events) {
        let open = take(&mut self.open_calls).into_iter().map(|(_, item, arguments)| with_arguments(item, arguments));
        let output = items(&response["output"]).iter().cloned().map(|item| with_arguments(item, String::new()));
        let untold: Vec<Value> = if self.has_items || output.len() == 0 { open.collect() } else { output.collect() };
        untold.into_iter().for_each(|item| self.item(item, out));

        let (usage, details) = (&response["usage"], &response["usage"]["input_tokens_details"]);
        if usage.is_object() {
            let cache = [count(&details["cached_tokens"]), count(&details["cache_write_tokens"])];
            out.usage(count(&usage["input_tokens"]), cache, count(&usage["output_tokens"]));
        }
        match (status, text_of(&response["incomplete_details"]["reason"])) {
            _ if !response["error"].is_null() => out.error(&response["error"]),
            (_, "content_filter") => out.stop(StopReason::Refusal),
            _ if self.is_refusal => out.stop(StopReason::Refusal),
            ("incomplete", _) | (_, "max_output_tokens") => out.stop(StopReason::Length),
            ("completed", _) => {
                self.doubtful.iter().for_each(|item| call(item, out));
                out.stop(StopReason::End);
            }
            (status, _) => out.give_up(status),
        }
    }
}

/// Gives a call its arguments as text: its own if it has any, else those that were streamed.
fn with_arguments(mut item: Value, streamed: String) -> Value {
    if item["type"] == "function_call" {
        let own = calls::arguments_in(&item["arguments"]);
        item["arguments"] = if own.is_empty() { streamed } else { own }.into();
    }
    item
}

fn call(item: &Value, out: &mut Events) {
    out.push(Event::ToolCall(calls::new(
        text_of(&item["call_id"]),
        text_of(&item["name"]),
        text_of(&item["arguments"]),
    )));
    out.opaque(&json!({"type": "function_call", "id": item["id"]}));
}
