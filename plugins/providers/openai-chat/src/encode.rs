//! Conversation to request. `messages` comes last in the body, so all but two brackets is kept.

use provider_common::{Body, calls, images, images_apart, joined_text, parsed, runs};
use reeve_plugin::provider::{Content, Message, Options, Position, ReplyPart, Request};
use reeve_plugin::serde_json::{Value, json};

use super::{echo, head};

/// The checkpoint when the last message is a result.
const AFTER_RESULTS: &str = "results";

pub fn request(options: &Options, position: Position, messages: &[Message]) -> Request {
    let settings = parsed(&options.settings);
    let mut writer = Writer { body: Body::default(), settings: &settings, is_after_results: false };
    let has_markers = settings["cache_markers"] == true;
    match position {
        Position::Start(opening) => {
            writer.body = head::head(options, &settings, &opening);
            writer.body.push(r#","messages":[{"role":"system""#);
            writer.content(&[Content::Text(opening.system)], has_markers);
        }
        Position::Resume(checkpoint) => writer.is_after_results = checkpoint == AFTER_RESULTS,
    }
    // The marker moves on with each request, so what bears it cannot be kept.
    let held = runs(messages).next_back().filter(|_| has_markers).unwrap_or_default();
    let kept_messages = messages.len() - held.len();
    runs(&messages[..kept_messages]).for_each(|run| writer.run(run, false));
    let (kept, checkpoint) =
        (std::mem::take(&mut writer.body), if writer.is_after_results { AFTER_RESULTS } else { "" });
    writer.run(held, true);
    writer.body.push("]}");
    kept.request("/chat/completions", kept_messages, checkpoint, writer.body)
}

struct Writer<'a> {
    body: Body,
    settings: &'a Value,
    is_after_results: bool,
}

impl Writer<'_> {
    fn run(&mut self, run: &[Message], is_marked: bool) {
        for (index, message) in run.iter().enumerate() {
            let is_marked = is_marked && index + 1 == run.len();
            match message {
                Message::User(content) => self.user(content, is_marked),
                Message::Assistant(parts) => self.assistant(parts),
                Message::ToolResult(result) => {
                    let id = self.id(&result.call_id);
                    self.body.push(r#",{"role":"tool""#).field("tool_call_id", id);
                    self.content(&[Content::Text(joined_text(&result.content))], is_marked);
                    self.is_after_results = true;
                }
                Message::Other(_) => {}
            }
        }
        let images = images_apart(run);
        if !images.is_empty() {
            self.user(&images, false);
        }
    }

    fn user(&mut self, content: &[Content], is_marked: bool) {
        if std::mem::take(&mut self.is_after_results) && self.settings["reply_after_results"] == true {
            self.body.push(r#",{"role":"assistant","content":"I have those results."}"#);
        }
        self.body.push(r#",{"role":"user""#);
        self.content(content, is_marked);
    }

    /// Ends the open message. Its content is a plain string if it can be, as every server takes that.
    fn content(&mut self, content: &[Content], is_marked: bool) {
        if images(content).next().is_none() && self.settings["cache_markers"] != true {
            self.body.field("content", joined_text(content)).push("}");
            return;
        }
        let parts: Vec<&Content> = content.iter().filter(|part| !matches!(part, Content::Other(_))).collect();
        let marked = parts.iter().rposition(|part| is_marked && matches!(part, Content::Text(_)));
        self.body.push(r#","content":"#).array(parts.into_iter().enumerate(), |body, (index, part)| {
            match part {
                Content::Image(image) => {
                    body.push(r#"{"type":"image_url","image_url":{"url":"#).data_url(image).push("}")
                }
                Content::Text(text) | Content::Other(text) => body.push(r#"{"type":"text""#).field("text", &**text),
            };
            body.field("cache_control", (marked == Some(index)).then(|| json!({"type": "ephemeral"}))).push("}");
        });
        self.body.push("}");
    }

    fn assistant(&mut self, parts: &[ReplyPart]) {
        let (mut content, mut reasoning) = (String::new(), String::new());
        let (mut tool_calls, mut opaque) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                ReplyPart::Text(text) => content += text,
                ReplyPart::Reasoning(text) => reasoning += text,
                ReplyPart::ToolCall(call) => {
                    let function =
                        json!({"name": calls::name(&call.name), "arguments": calls::object(&call.arguments)});
                    tool_calls.push(json!({"id": self.id(&call.id), "type": "function", "function": function}));
                }
                ReplyPart::Opaque(data) => opaque.push(data),
                ReplyPart::Other(_) => {}
            }
        }
        let mut message = json!({"role": "assistant", "content": content});
        if !tool_calls.is_empty() {
            if content.trim().is_empty() {
                message["content"] = Value::Null;
            }
            message["tool_calls"] = tool_calls.into();
        }
        // Demanded even of another model's reply, which has none to give.
        if self.settings["echo_reasoning"] == true {
            message["reasoning_content"] = reasoning.as_str().into();
        }
        opaque.into_iter().for_each(|data| echo::restore(data, &reasoning, &mut message));
        self.body.push(",").push(&message.to_string());
        self.is_after_results = false;
    }

    fn id(&self, id: &str) -> String {
        if self.settings["short_call_ids"] == true { calls::short_id(id) } else { calls::id(id) }
    }
}
