//! Conversation to request. `messages` comes last in the body, so all but two brackets is kept.

use reeve_plugin::provider::{Content, Message, Opening, Options, Piece, Position, ReplyPart, Request, ToolCall};
use reeve_plugin::serde_json::{self, Value, json};

use crate::echo;

pub fn request(options: &Options, position: Position, messages: Vec<Message>) -> Result<Request, String> {
    let mut kept = match position {
        Position::Start(opening) => head(options, &opening),
        Position::Resume(_) => String::new(),
    };
    let kept_messages = messages.len() as u32;
    for message in messages {
        let message = match message {
            Message::User(content) => json!({"role": "user", "content": text(content)?}),
            Message::Assistant(parts) => assistant(parts),
            Message::ToolResult(result) => {
                json!({"role": "tool", "tool_call_id": result.call_id, "content": text(result.content)?})
            }
            Message::Other(_) => continue,
        };
        kept.extend([",", &message.to_string()]);
    }
    Ok(Request {
        path: "/chat/completions".into(),
        headers: vec![
            ("content-type".into(), "application/json".into()),
            ("accept".into(), "text/event-stream".into()),
        ],
        kept: vec![Piece::Bytes(kept.into_bytes())],
        kept_messages,
        // Every message follows the system prompt, so there is nothing to remember.
        checkpoint: Some(String::new()),
        rest: vec![Piece::Bytes(b"]}".to_vec())],
        extra: None,
    })
}

fn head(options: &Options, opening: &Opening) -> String {
    let quoted = |text: &str| Value::from(text).to_string();
    let model = quoted(&options.model);
    let mut head = format!(r#"{{"model":{model},"stream":true,"stream_options":{{"include_usage":true}}"#);
    if let Some(limit) = options.max_output_tokens {
        head += &format!(r#","max_tokens":{limit}"#);
    }
    if !opening.tools.is_empty() {
        // Spliced as text, which keeps parameters in the order that their author chose.
        let tools = opening.tools.iter().map(|tool| {
            let (name, description, parameters) = (quoted(&tool.name), quoted(&tool.description), &tool.parameters);
            format!(
                r#"{{"type":"function","function":{{"name":{name},"description":{description},"parameters":{parameters}}}}}"#
            )
        });
        head += &format!(r#","tools":[{}]"#, tools.collect::<Vec<_>>().join(","));
    }
    head + &format!(r#","messages":[{{"role":"system","content":{}}}"#, quoted(&opening.system))
}

/// A plain string, which every compatible server takes.
fn text(content: Vec<Content>) -> Result<String, String> {
    let mut texts = Vec::new();
    for part in content {
        match part {
            Content::Text(text) => texts.push(text),
            Content::Image(_) => return Err("openai-chat cannot send images".into()),
            Content::Other(_) => {}
        }
    }
    Ok(texts.join("\n\n"))
}

fn assistant(parts: Vec<ReplyPart>) -> Value {
    let (mut content, mut reasoning) = (String::new(), String::new());
    let (mut calls, mut opaque) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            ReplyPart::Text(text) => content += &text,
            ReplyPart::Reasoning(text) => reasoning += &text,
            ReplyPart::ToolCall(call) => calls.push(tool_call(call)),
            ReplyPart::Opaque(data) => opaque.push(data),
            ReplyPart::Other(_) => {}
        }
    }
    let mut message = json!({"role": "assistant", "content": content});
    if !calls.is_empty() {
        if content.is_empty() {
            message["content"] = Value::Null;
        }
        message["tool_calls"] = calls.into();
    }
    for data in opaque {
        echo::restore(&data, &reasoning, &mut message);
    }
    message
}

fn tool_call(call: ToolCall) -> Value {
    // Local servers parse the history's arguments, and would refuse every later request.
    let is_object = serde_json::from_str::<Value>(&call.arguments).is_ok_and(|value| value.is_object());
    let arguments = if is_object { &call.arguments } else { "{}" };
    json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}})
}
