//! Anthropic's Messages. 25 of the 100 tokens of input are written to the cache.

use serde_json::{Value, json};

use super::{Checked, Said, check_image, is_name, items, named_event, require, signature, text};

const MAX_CACHE_MARKERS: usize = 4;

pub fn whole(said: &Said, model: &str) -> Value {
    let thinking =
        json!({"type": "thinking", "thinking": said.reasoning, "signature": signature(model, &said.reasoning)});
    let words = [(thinking, &said.reasoning), (json!({"type": "text", "text": said.text}), &said.text)];
    let calls = said.calls.iter().map(|call| json!({"type": "tool_use", "id": format!("toolu_{}", call.number), "name": call.name, "input": call.object()}));
    let content: Value =
        words.into_iter().filter(|(_, words)| !words.is_empty()).map(|(block, _)| block).chain(calls).collect();
    let usage = json!({"input_tokens": 35, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 25, "output_tokens": 10});
    json!({"type": "message", "content": content, "stop_reason": if said.calls.is_empty() { "end_turn" } else { "tool_use" }, "usage": usage})
}

pub fn stream(said: &Said, model: &str) -> Vec<String> {
    let (message, mut calls) = (whole(said, model), said.calls.iter());
    let mut usage = message["usage"].clone();
    usage["output_tokens"] = 1.into();
    let start = json!({"id": said.id("msg"), "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": start}), json!({"type": "ping"})];
    for (index, block) in items(&message["content"]).iter().enumerate() {
        let (start, deltas) = match text(&block["type"]) {
            "thinking" => (
                json!({"type": "thinking", "thinking": "", "signature": ""}),
                vec![
                    json!({"type": "thinking_delta", "thinking": block["thinking"]}),
                    json!({"type": "signature_delta", "signature": block["signature"]}),
                ],
            ),
            "text" => (json!({"type": "text", "text": ""}), vec![json!({"type": "text_delta", "text": block["text"]})]),
            _ => (
                json!({"type": "tool_use", "id": block["id"], "name": block["name"], "input": {}}),
                calls
                    .next()
                    .into_iter()
                    .flat_map(|call| call.halves())
                    .map(|half| json!({"type": "input_json_delta", "partial_json": half}))
                    .collect(),
            ),
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": {"output_tokens": 10}}));
    events.push(json!({"type": "message_stop"}));
    events.iter().map(named_event).collect()
}

pub fn check(model: &str, body: &Value) -> Checked {
    let (messages, max_tokens) =
        (items(&body["messages"]), body["max_tokens"].as_u64().ok_or("max_tokens is required")?);
    require(
        body["thinking"]["budget_tokens"].as_u64().is_none_or(|budget| (1024..max_tokens).contains(&budget)),
        "the budget is out of range",
    )?;
    require(messages.last().is_some_and(|last| last["role"] == "user"), "the messages must end with the user's")?;
    require(
        body.to_string().matches(r#""cache_control":"#).count() <= MAX_CACHE_MARKERS,
        "too many blocks have cache_control",
    )?;
    let (mut awaited, mut used) = (Vec::new(), Vec::new());
    for message in messages {
        let blocks = items(&message["content"]);
        require(message["content"].is_string() || !blocks.is_empty(), "a message is empty")?;
        require(blocks.last().is_none_or(|last| last["type"] != "thinking"), "a message may not end in thinking")?;
        let is_result = |block: &&Value| block["type"] == "tool_result";
        let answered: Vec<&Value> = blocks.iter().filter(is_result).map(|block| &block["tool_use_id"]).collect();
        require(answered == awaited, "each call, and no other, must have its result in the very next message")?;
        require(blocks.iter().take_while(is_result).count() == answered.len(), "results must come first")?;
        awaited.clear();
        for block in blocks.iter().chain(blocks.iter().flat_map(|block| items(&block["content"]))) {
            match text(&block["type"]) {
                "text" => require(!text(&block["text"]).trim().is_empty(), "a text block is blank")?,
                "image" => check_image(text(&block["source"]["media_type"]), text(&block["source"]["data"]))?,
                "thinking" => {
                    require(
                        block["signature"] == signature(model, text(&block["thinking"])),
                        "Invalid `signature` in `thinking` block",
                    )?;
                    require(block["cache_control"].is_null(), "thinking cannot be marked")?;
                }
                "tool_use" => {
                    require(
                        is_name(&block["id"], 256) && is_name(&block["name"], 128) && block["input"].is_object(),
                        format!("a call is malformed: {block}"),
                    )?;
                    require(!used.contains(&&block["id"]), "ids must be unique")?;
                    used.push(&block["id"]);
                    awaited.push(&block["id"]);
                }
                _ => {}
            }
        }
    }
    Ok(())
}
