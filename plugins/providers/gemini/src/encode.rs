//! Conversation to request. `contents` comes last in the body, with its last turn left open.

use provider_common::{Body, calls, images, images_apart, joined_text, parsed, runs};
use reeve_plugin::provider::{
    Blob, Content, Message, Opening, Options, Position, ReplyPart, Request, Thinking, ToolResult,
};
use reeve_plugin::serde_json::{Value, json};

/// What the API takes for the signature of a call that another model made.
const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";
/// The kinds of turn. Results get one to themselves, as it must have just one part for each call.
const USER: &str = "user";
const RESULTS: &str = "results";
const MODEL: &str = "model";

pub fn request(options: &Options, position: Position, messages: &[Message]) -> Request {
    let is_early = parsed(&options.settings)["before_gemini_3"] == true;
    let (body, turn) = match position {
        Position::Start(opening) => (head(options, &opening, is_early), String::new()),
        Position::Resume(turn) => (Body::default(), turn),
    };
    let mut writer = Writer { body, turn, is_early };
    for run in runs(messages) {
        run.iter().for_each(|message| writer.message(message));
        if is_early {
            writer.user(&images_apart(run));
        }
    }
    let path = if options.stream {
        "/models/{model}:streamGenerateContent?alt=sse"
    } else {
        "/models/{model}:generateContent"
    };
    writer.body.request(path, messages.len(), &writer.turn, if writer.turn.is_empty() { "]}" } else { "]}]}" }.into())
}

fn head(options: &Options, opening: &Opening, is_early: bool) -> Body {
    let mut config = json!({});
    if let Some(limit) = options.max_output_tokens {
        config["maxOutputTokens"] = limit.into();
    }
    if let Some(thinking) = thinking(options, is_early) {
        config["thinkingConfig"] = thinking;
    }
    let mut body = Body::from(r#"{"generationConfig":"#);
    body.push(&config.to_string()).field("serviceTier", options.service_tier.clone());
    if !opening.tools.is_empty() {
        body.push(r#","tools":[{"functionDeclarations":"#).array(&opening.tools, |body, tool| {
            body.push(r#"{"name":"#).string(&tool.name).field("description", &*tool.description);
            body.push(r#","parametersJsonSchema":"#).push(&tool.parameters).push("}");
        });
        body.push("}]");
    }
    body.field("systemInstruction", json!({"parts": [{"text": opening.system}]})).push(r#","contents":["#);
    body
}

/// A budget and a level together are refused.
fn thinking(options: &Options, is_early: bool) -> Option<Value> {
    Some(match (&options.thinking, options.reasoning_effort.as_deref()) {
        (Thinking::Budget(tokens), _) => json!({"includeThoughts": true, "thinkingBudget": tokens}),
        (Thinking::Off, _) | (_, Some("none")) if is_early => json!({"thinkingBudget": 0}),
        // Later models always think, and this is the least that all of them take.
        (Thinking::Off, _) | (_, Some("none")) => json!({"thinkingLevel": "low"}),
        (_, Some("max")) => json!({"includeThoughts": true, "thinkingLevel": "high"}),
        (_, Some(level)) => json!({"includeThoughts": true, "thinkingLevel": level}),
        (Thinking::On, None) => json!({"includeThoughts": true}),
        (_, None) => return None,
    })
}

struct Writer {
    body: Body,
    /// The kind of the open turn.
    turn: String,
    /// The model wants no signature on others' calls, and takes no image within a result.
    is_early: bool,
}

impl Writer {
    /// Gives the body to write the next part to.
    fn part(&mut self, turn: &str) -> &mut Body {
        if self.turn == turn {
            return self.body.push(",");
        }
        self.body.push(if self.turn.is_empty() { "" } else { "]}," });
        turn.clone_into(&mut self.turn);
        self.body.push(r#"{"role":"#).string(if turn == MODEL { MODEL } else { USER }).push(r#","parts":["#)
    }

    fn message(&mut self, message: &Message) {
        match message {
            Message::User(content) => self.user(content),
            Message::Assistant(parts) => self.reply(parts),
            Message::ToolResult(result) => self.result(result),
            Message::Other(_) => {}
        }
    }

    fn user(&mut self, content: &[Content]) {
        for part in content {
            match part {
                Content::Text(text) if !text.is_empty() => {
                    _ = self.part(USER).push(r#"{"text":"#).string(text).push("}")
                }
                Content::Image(image) => inline(self.part(USER), image),
                _ => {}
            }
        }
    }

    fn result(&mut self, ToolResult { call_id, name, content, is_error, .. }: &ToolResult) {
        let has_images = !self.is_early && images(content).next().is_some();
        let response = json!({if *is_error { "error" } else { "output" }: joined_text(content)});
        let body = self.part(RESULTS).push(r#"{"functionResponse":{"name":"#).string(&calls::name(name));
        body.field("id", calls::id(call_id)).field("response", response);
        if has_images {
            body.push(r#","parts":"#).array(images(content), inline);
        }
        body.push("}}");
    }

    /// Opaque data is a whole signed part of text, or the signature of the call that follows it.
    fn reply(&mut self, parts: &[ReplyPart]) {
        let opaque = |index: Option<usize>| match index.and_then(|index| parts.get(index)) {
            Some(ReplyPart::Opaque(data)) => Some(parsed(data)).filter(|part| part["thoughtSignature"].is_string()),
            _ => None,
        };
        let mut lacks_signature = !self.is_early;
        for (index, part) in parts.iter().enumerate() {
            match part {
                ReplyPart::Text(text) => {
                    // Its end may have come in a signed part, which must not be merged with another.
                    let signed = opaque(Some(index + 1)).filter(|part| part["thought"] != true).unwrap_or_default();
                    let text = signed["text"].as_str().and_then(|end| text.strip_suffix(end)).unwrap_or(text);
                    if !text.is_empty() {
                        self.part(MODEL).push(r#"{"text":"#).string(text).push("}");
                    }
                }
                ReplyPart::Opaque(data) if opaque(Some(index)).is_some_and(|part| part["text"].is_string()) => {
                    self.part(MODEL).push(data);
                }
                ReplyPart::ToolCall(call) => {
                    let own = opaque(index.checked_sub(1)).filter(|part| part["text"].is_null());
                    let foreign = std::mem::take(&mut lacks_signature).then(|| FOREIGN_SIGNATURE.into());
                    let body = self.part(MODEL).push(r#"{"functionCall":{"name":"#).string(&calls::name(&call.name));
                    body.field("id", calls::id(&call.id)).push(r#","args":"#).push(calls::object(&call.arguments));
                    let signature = own.map(|part| part["thoughtSignature"].clone()).or(foreign);
                    body.push("}").field("thoughtSignature", signature).push("}");
                }
                _ => {}
            }
        }
    }
}

fn inline(body: &mut Body, image: &Blob) {
    body.push(r#"{"inlineData":{"mimeType":"#).string(&image.media_type).push(r#","data":"#).base64(image).push("}}");
}
