//! Conversation to request. `input` comes last in the body, so all but two brackets is kept.

use provider_common::{Body, calls, images, joined_text, parsed};
use reeve_plugin::provider::{Content, Message, Opening, Options, Position, ReplyPart, Request, Thinking};
use reeve_plugin::serde_json::{Value, json};

/// The checkpoint once there is an item, which is what goes before the next.
const COMMA: &str = ",";

pub fn request(options: &Options, position: Position, messages: &[Message]) -> Request {
    let (mut body, mut separator) = match position {
        Position::Start(opening) => (head(options, &opening), ""),
        Position::Resume(checkpoint) => (Body::default(), if checkpoint == COMMA { COMMA } else { "" }),
    };
    for message in messages {
        let mut separate = || std::mem::replace(&mut separator, COMMA);
        match message {
            Message::User(parts) => content(body.push(separate()).push(r#"{"role":"user","content":"#), parts),
            Message::Assistant(parts) => {
                reply_items(parts).iter().for_each(|item| _ = body.push(separate()).push(&item.to_string()));
            }
            Message::ToolResult(result) => {
                body.push(separate()).push(r#"{"type":"function_call_output""#);
                content(body.field("call_id", calls::id(&result.call_id)).push(r#","output":"#), &result.content);
            }
            Message::Other(_) => {}
        }
    }
    body.request("/responses", messages.len(), separator, "]}".into())
}

fn head(options: &Options, opening: &Opening) -> Body {
    let settings = parsed(&options.settings);
    let mut body = Body::from(r#"{"model":"#);
    body.string(&options.model).field("stream", options.stream).field("store", false);
    body.field("max_output_tokens", options.max_output_tokens).field("service_tier", options.service_tier.clone());
    body.field("prompt_cache_key", (settings["cache_key"] != false).then_some(&*options.cache_key));
    // A model that cannot reason refuses each of these.
    if options.thinking != Thinking::Off {
        let mut reasoning = Value::Null;
        if let Some(effort) = &options.reasoning_effort {
            reasoning["effort"] = effort.as_str().into();
        }
        let reasons = matches!(options.thinking, Thinking::On | Thinking::Budget(_)) || !reasoning.is_null();
        if reasons && reasoning["effort"] != "none" && settings["reasoning_summary"] != false {
            reasoning["summary"] = "auto".into();
        }
        body.field("reasoning", reasoning).field("include", json!(["reasoning.encrypted_content"]));
    }
    if !opening.tools.is_empty() {
        body.field("parallel_tool_calls", options.parallel_calls).push(r#","tools":"#);
        body.array(&opening.tools, |body, tool| {
            // Strict mode, which is the default, would make every optional parameter mandatory.
            body.push(r#"{"type":"function","strict":false"#).field("name", &*tool.name);
            body.field("description", &*tool.description).push(r#","parameters":"#).push(&tool.parameters).push("}");
        });
    }
    body.field("instructions", &*opening.system).push(r#","input":["#);
    body
}

/// Ends the open item.
fn content(body: &mut Body, parts: &[Content]) {
    if images(parts).next().is_none() {
        body.string(&joined_text(parts));
    } else {
        body.array(parts.iter().filter(|part| !matches!(part, Content::Other(_))), |body, part| {
            match part {
                Content::Image(image) => {
                    body.push(r#"{"type":"input_image","detail":"auto","image_url":"#).data_url(image)
                }
                Content::Text(text) | Content::Other(text) => {
                    body.push(r#"{"type":"input_text""#).field("text", &**text)
                }
            }
            .push("}");
        });
    }
    body.push("}");
}

/// Opaque data is a reasoning item, or the labels of the message or call before it.
fn reply_items(parts: &[ReplyPart]) -> Vec<Value> {
    let mut items: Vec<Value> = Vec::new();
    for part in parts {
        match part {
            ReplyPart::Text(text) => {
                let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
                items.push(json!({"type": "message", "role": "assistant", "status": "completed", "content": content}));
            }
            ReplyPart::ToolCall(call) => {
                let (id, name, arguments) =
                    (calls::id(&call.id), calls::name(&call.name), calls::object(&call.arguments));
                items.push(json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments}));
            }
            ReplyPart::Opaque(data) => add_opaque(parsed(data), &mut items),
            ReplyPart::Reasoning(_) | ReplyPart::Other(_) => {}
        }
    }
    // One is refused without the item that it led to.
    while items.pop_if(|last| last["type"] == "reasoning").is_some() {}
    items
}

fn add_opaque(data: Value, items: &mut Vec<Value>) {
    if data["type"] == "reasoning" {
        return items.push(data);
    }
    // An item that keeps its id is refused without the reasoning that led to it.
    let has_reasoning = items.iter().any(|item| item["type"] == "reasoning");
    let Some(item) = items.last_mut().filter(|item| item["type"] == data["type"]) else { return };
    for label in ["phase"].into_iter().chain(has_reasoning.then_some("id")).filter(|label| data[label].is_string()) {
        item[label] = data[label].clone();
    }
}
