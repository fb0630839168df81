//! Conversation to request.
//!
//! The last block written is always left open, so that a cache marker can go on it in one request
//! and not in the next.

use provider_common::{Body, calls, parsed};
use reeve_plugin::provider::{Content, Message, Opening, Options, Position, ReplyPart, Request, Thinking};
use reeve_plugin::serde_json::{Value, json};

/// The API demands a limit, and every model and imitation allows this one.
const DEFAULT_MAX_TOKENS: u32 = 8192;
const MIN_BUDGET: u32 = 1024;
const USER: &str = "user";
const ASSISTANT: &str = "assistant";

pub fn request(options: &Options, position: Position, messages: &[Message]) -> Request {
    let marker = marker(&parsed(&options.settings));
    let (body, role) = match position {
        Position::Start(opening) => (head(options, &opening, &marker), String::new()),
        Position::Resume(role) => (Body::default(), role),
    };
    let mut writer = Writer { body, role, is_marked: false };
    // The cache is searched only 20 blocks back from a marker, which many calls at once would
    // outrun. So the place of the last request's marker gets one too.
    let kept_messages =
        messages.iter().rposition(|message| matches!(message, Message::Assistant(_))).unwrap_or(messages.len());
    messages[..kept_messages].iter().for_each(|message| writer.message(message));
    let (kept, checkpoint) = (std::mem::take(&mut writer.body), writer.role.clone());
    writer.mark(&marker);
    messages[kept_messages..].iter().for_each(|message| writer.message(message));
    writer.mark(&marker);
    writer.body.push(if writer.role.is_empty() { "]}" } else { "}]}]}" });

    let mut request = kept.request("/messages", kept_messages, &checkpoint, writer.body);
    request.headers.push(("anthropic-version".into(), "2023-06-01".into()));
    request
}

fn marker(settings: &Value) -> Value {
    if settings["cache_markers"] == false { Value::Null } else { json!({"type": "ephemeral"}) }
}

fn head(options: &Options, opening: &Opening, marker: &Value) -> Body {
    let max_tokens = options.max_output_tokens.unwrap_or(DEFAULT_MAX_TOKENS);
    let mut body = Body::from(r#"{"model":"#);
    body.string(&options.model).field("max_tokens", max_tokens).field("stream", options.stream);
    body.field("service_tier", options.service_tier.clone());
    thinking(options, max_tokens, &mut body);
    if !opening.tools.is_empty() {
        let one_call = || json!({"type": "auto", "disable_parallel_tool_use": true});
        body.field("tool_choice", (options.parallel_calls == Some(false)).then(one_call)).push(r#","tools":"#);
        body.array(&opening.tools, |body, tool| {
            body.push(r#"{"name":"#).string(&tool.name).field("description", &*tool.description);
            body.push(r#","input_schema":"#).push(&tool.parameters).push("}");
        });
    }
    if !opening.system.trim().is_empty() {
        body.push(r#","system":[{"type":"text""#).field("text", &*opening.system);
        body.field("cache_control", marker.clone()).push("}]");
    }
    body.push(r#","messages":["#);
    body
}

fn thinking(options: &Options, max_tokens: u32, body: &mut Body) {
    match (&options.thinking, options.reasoning_effort.as_deref()) {
        (Thinking::Budget(tokens), _) if max_tokens > MIN_BUDGET => {
            // The answer needs room too.
            let budget = (*tokens).min(max_tokens - max_tokens / 4).max(MIN_BUDGET);
            body.field("thinking", json!({"type": "enabled", "budget_tokens": budget}));
        }
        (Thinking::Off | Thinking::Budget(_), _) | (_, Some("none")) => {
            _ = body.field("thinking", json!({"type": "disabled"}))
        }
        (Thinking::Unset | Thinking::Other(_), None) => {}
        (_, effort) => {
            let effort = effort.map(|effort| json!({"effort": if effort == "minimal" { "low" } else { effort }}));
            body.field("thinking", json!({"type": "adaptive", "display": "summarized"})).field("output_config", effort);
        }
    }
}

struct Writer {
    body: Body,
    /// Of the open message. Neighbours of one role are joined, as results must be in one message.
    role: String,
    is_marked: bool,
}

impl Writer {
    /// Closes the open block, and gives the body to write the next to.
    fn block(&mut self, role: &str) -> &mut Body {
        self.is_marked = false;
        if self.role == role {
            return self.body.push("},");
        }
        self.body.push(if self.role.is_empty() { "" } else { "}]}," });
        role.clone_into(&mut self.role);
        self.body.push(r#"{"role":"#).string(role).push(r#","content":["#)
    }

    fn mark(&mut self, marker: &Value) {
        if self.role == USER && !std::mem::replace(&mut self.is_marked, true) {
            self.body.field("cache_control", marker.clone());
        }
    }

    fn message(&mut self, message: &Message) {
        match message {
            Message::User(content) => sendable(content).for_each(|part| open_content(self.block(USER), part)),
            Message::Assistant(parts) => self.assistant(parts),
            Message::ToolResult(result) => {
                let body = self.block(USER).push(r#"{"type":"tool_result""#);
                body.field("tool_use_id", calls::id(&result.call_id))
                    .field("is_error", result.is_error.then_some(true));
                body.push(r#","content":"#).array(sendable(&result.content), |body, part| {
                    open_content(body, part);
                    body.push("}");
                });
            }
            Message::Other(_) => {}
        }
    }

    fn assistant(&mut self, parts: &[ReplyPart]) {
        let is_said = |part: &ReplyPart| match part {
            ReplyPart::Text(text) => !text.trim().is_empty(),
            part => matches!(part, ReplyPart::ToolCall(_)),
        };
        // A message may not end in thinking.
        for part in &parts[..parts.iter().rposition(is_said).map_or(0, |last| last + 1)] {
            match part {
                ReplyPart::Text(text) if is_said(part) => {
                    self.block(ASSISTANT).push(r#"{"type":"text""#).field("text", &**text);
                }
                ReplyPart::ToolCall(call) => {
                    let body = self.block(ASSISTANT).push(r#"{"type":"tool_use""#);
                    body.field("id", calls::id(&call.id)).field("name", calls::name(&call.name));
                    body.push(r#","input":"#).push(calls::object(&call.arguments));
                }
                ReplyPart::Opaque(block) if super::decode::is_thinking(&parsed(block)) => {
                    self.block(ASSISTANT).push(block.strip_suffix('}').unwrap_or(block));
                }
                _ => {}
            }
        }
    }
}

/// A blank text block is refused.
fn sendable(content: &[Content]) -> impl Iterator<Item = &Content> {
    content.iter().filter(|part| match part {
        Content::Text(text) => !text.trim().is_empty(),
        part => matches!(part, Content::Image(_)),
    })
}

fn open_content(body: &mut Body, part: &Content) {
    match part {
        Content::Image(image) => {
            body.push(r#"{"type":"image","source":{"type":"base64""#).field("media_type", &*image.media_type);
            body.push(r#","data":"#).base64(image).push("}")
        }
        Content::Text(text) | Content::Other(text) => body.push(r#"{"type":"text""#).field("text", &**text),
    };
}
