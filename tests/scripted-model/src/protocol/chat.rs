//! Chat Completions. A model named `mistral…` or `deepseek…` is as strict as that vendor.

use serde_json::{Value, json};

use super::{Checked, Said, check_data_url, is_name, items, require, text};

fn usage() -> Value {
    json!({"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 40}})
}

/// Without a reason, the stream stops after the deltas.
pub fn chunks(deltas: impl IntoIterator<Item = Value>, finish_reason: Option<&str>) -> Vec<String> {
    let mut events: Vec<String> =
        deltas.into_iter().map(|delta| json!({"choices": [{"index": 0, "delta": delta}]}).to_string()).collect();
    if let Some(reason) = finish_reason {
        let finish = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]});
        events.extend([finish.to_string(), json!({"choices": [], "usage": usage()}).to_string(), "[DONE]".into()]);
    }
    events.into_iter().map(|data| format!("data: {data}\n\n")).collect()
}

/// Some servers' ids have characters that other APIs refuse.
fn id(number: u64, model: &str) -> String {
    if model.starts_with("deepseek") { format!("functions.call:{number}") } else { format!("call_{number}") }
}

fn finish_reason(said: &Said) -> &'static str {
    if said.calls.is_empty() { "stop" } else { "tool_calls" }
}

fn words(said: &Said, model: &str) -> Value {
    let mut message = json!({"role": "assistant", "content": said.text});
    if !said.reasoning.is_empty() {
        message[if model.starts_with("deepseek") { "reasoning_content" } else { "reasoning" }] = json!(said.reasoning);
    }
    message
}

pub fn stream(said: &Said, model: &str) -> Vec<String> {
    let calls = said.calls.iter().enumerate().flat_map(|(index, call)| {
        let [start, end] = call.halves();
        let function = json!({"name": call.name, "arguments": start});
        [
            json!({"tool_calls": [{"index": index, "id": id(call.number, model), "type": "function", "function": function}]}),
            json!({"tool_calls": [{"index": index, "function": {"arguments": end}}]}),
        ]
    });
    chunks([words(said, model)].into_iter().chain(calls), Some(finish_reason(said)))
}

pub fn whole(said: &Said, model: &str) -> Value {
    let mut message = words(said, model);
    let calls = said.calls.iter().map(
        |call| json!({"id": id(call.number, model), "function": {"name": call.name, "arguments": call.arguments}}),
    );
    message["tool_calls"] = calls.collect();
    json!({"choices": [{"message": message, "finish_reason": finish_reason(said)}], "usage": usage()})
}

pub fn check(model: &str, body: &Value) -> Checked {
    require(body["messages"].is_array(), "the body is not JSON with messages")?;
    require(body["stream"] == true || body["stream_options"].is_null(), "stream_options needs a stream")?;
    let is_mistral = model.starts_with("mistral");
    for field in ["max_completion_tokens", "stream_options"] {
        require(!is_mistral || body[field].is_null(), format!("{field} is not permitted"))?;
    }
    let (mut awaited, mut used, mut last_role) = (Vec::new(), Vec::new(), "");
    for message in items(&body["messages"]) {
        let (role, calls) = (text(&message["role"]), message["tool_calls"].as_array());
        require(!(is_mistral && (last_role, role) == ("tool", "user")), "user may not follow tool")?;
        last_role = role;
        for part in items(&message["content"]).iter().filter(|part| part["type"] != "text") {
            require(role == "user", "only the user's message can hold an image")?;
            check_data_url(&part["image_url"]["url"])?;
        }
        if role == "tool" {
            let is_awaited = !awaited.is_empty() && awaited.remove(0) == &message["tool_call_id"];
            require(is_awaited, format!("the result {} has no call", message["tool_call_id"]))?;
            continue;
        }
        if !awaited.is_empty() {
            break;
        }
        let has_content = !text(&message["content"]).is_empty() || !items(&message["content"]).is_empty();
        require(calls.map_or(has_content, |calls| !calls.is_empty()), format!("a message is empty: {message}"))?;
        for call in calls.into_iter().flatten() {
            let (id, function) = (text(&call["id"]), &call["function"]);
            let is_sound = (1..=40).contains(&id.len()) && !used.contains(&id) && is_name(&function["name"], 64);
            require(
                is_sound && serde_json::from_str::<Value>(text(&function["arguments"])).is_ok(),
                format!("a call is malformed: {call}"),
            )?;
            require(
                !is_mistral || (id.len() == 9 && id.chars().all(char::is_alphanumeric)),
                "an id is nine letters or digits",
            )?;
            require(
                !model.starts_with("deepseek") || message["reasoning_content"].is_string(),
                "reasoning_content must be passed back",
            )?;
            used.push(id);
            awaited.push(&call["id"]);
        }
    }
    awaited.first().map_or(Ok(()), |id| Err(format!("the call {id} has no result")))
}
