//! OpenAI's Responses.

use serde_json::{Value, json};

use super::{Checked, Said, check_data_url, is_name, items, named_event, require, signature, text};

fn output(said: &Said, model: &str) -> Vec<Value> {
    // An id says whether reasoning led to its item.
    let lineage = if said.reasoning.is_empty() { "own" } else { "rs" };
    let reasoning = json!({
        "type": "reasoning", "id": "rs_1", "encrypted_content": signature(model, &said.reasoning),
        "summary": [{"type": "summary_text", "text": said.reasoning}],
    });
    let content = json!([{"type": "output_text", "text": said.text}]);
    let message = json!({"type": "message", "id": format!("msg_{lineage}"), "role": "assistant", "phase": "commentary", "content": content});
    let calls = said.calls.iter().map(|call| {
        let (id, call_id) = (format!("fc_{lineage}{}", call.number), format!("call_{:059}", call.number));
        json!({"type": "function_call", "id": id, "call_id": call_id, "name": call.name, "arguments": call.arguments})
    });
    let words =
        [(reasoning, &said.reasoning), (message, &said.text)].into_iter().filter(|(_, words)| !words.is_empty());
    words.map(|(item, _)| item).chain(calls).collect()
}

pub fn stream(said: &Said, model: &str) -> Vec<String> {
    let mut events = vec![json!({"type": "response.created", "response": {"status": "in_progress", "error": null}})];
    for (index, item) in output(said, model).into_iter().enumerate() {
        let (kind, delta) = match text(&item["type"]) {
            "reasoning" => ("response.reasoning_summary_text.delta", json!(said.reasoning)),
            "message" => ("response.output_text.delta", json!(said.text)),
            _ => ("response.function_call_arguments.delta", item["arguments"].clone()),
        };
        let start = json!({"type": item["type"], "id": item["id"], "encrypted_content": "partial"});
        events.extend([
            json!({"type": "response.output_item.added", "output_index": index, "item": start}),
            json!({"type": kind, "output_index": index, "delta": delta}),
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        ]);
    }
    events.push(json!({"type": "response.completed", "response": whole(said, model)}));
    events.iter().map(named_event).collect()
}

pub fn whole(said: &Said, model: &str) -> Value {
    let usage = json!({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 40}, "output_tokens": 10, "total_tokens": 110});
    json!({"id": said.id("resp"), "status": "completed", "error": null, "output": output(said, model), "usage": usage})
}

pub fn check(model: &str, body: &Value) -> Checked {
    require(body["input"].is_array(), "the body is not JSON with input")?;
    require(
        items(&body["tools"]).iter().all(|tool| tool["strict"] == false),
        "strict mode needs every parameter to be required",
    )?;
    let (input, mut awaited, mut has_reasoning) = (items(&body["input"]), Vec::new(), false);
    for (index, item) in input.iter().enumerate() {
        let parts = items(&item["content"]).iter().chain(items(&item["output"]));
        parts.filter(|part| part["type"] == "input_image").try_for_each(|part| check_data_url(&part["image_url"]))?;
        require(has_reasoning || !text(&item["id"]).contains("_rs"), "an item came without its reasoning item")?;
        match text(&item["type"]) {
            "reasoning" => {
                let signed = signature(model, text(&item["summary"][0]["text"]));
                require(
                    item["summary"].is_array() && item["encrypted_content"] == signed,
                    "invalid_encrypted_content",
                )?;
                let is_followed = input
                    .get(index + 1)
                    .is_some_and(|next| next["type"] == "function_call" || next["role"] == "assistant");
                require(is_followed, "a reasoning item came without its following item")?;
                has_reasoning = true;
            }
            "function_call" => {
                require(
                    (1..=64).contains(&text(&item["call_id"]).len()) && is_name(&item["name"], 64),
                    format!("a call is malformed: {item}"),
                )?;
                awaited.push(&item["call_id"]);
            }
            "function_call_output" => {
                awaited.remove(awaited.iter().position(|id| **id == item["call_id"]).ok_or("an output has no call")?);
                has_reasoning = false;
            }
            _ => has_reasoning &= item["role"] == "assistant",
        }
    }
    require(awaited.is_empty(), "a call has no output")
}
