//! The four model APIs: how each says a thing, and what each refuses.
//!
//! Every reply reports 100 tokens of input, 40 of them cached, and 10 of output.

mod anthropic;
pub mod chat;
mod gemini;
mod responses;

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

#[derive(Clone, Default)]
pub struct Said {
    pub reasoning: String,
    pub text: String,
    pub calls: Vec<Call>,
}

#[derive(Clone)]
pub struct Call {
    pub number: u64,
    pub name: String,
    pub arguments: String,
}

type Checked = Result<(), String>;

impl Protocol {
    pub const ALL: [Self; 4] = [Self::Chat, Self::Responses, Self::Anthropic, Self::Gemini];

    /// The name of Reeve's plugin for it.
    pub fn plugin(self) -> &'static str {
        ["openai-chat", "openai-responses", "anthropic", "gemini"][self as usize]
    }

    pub(crate) fn at(path: &str) -> Option<Self> {
        let path = path.split('?').next()?;
        let endings = ["/chat/completions", "/responses", "/messages", "enerateContent"];
        Self::ALL.into_iter().find(|protocol| path.ends_with(endings[*protocol as usize]))
    }

    pub(crate) fn stream(self, said: &Said, model: &str) -> Vec<String> {
        [chat::stream, responses::stream, anthropic::stream, gemini::stream][self as usize](said, model)
    }

    pub(crate) fn whole(self, said: &Said, model: &str) -> Value {
        [chat::whole, responses::whole, anthropic::whole, gemini::whole][self as usize](said, model)
    }

    pub(crate) fn check(self, model: &str, body: &Value) -> Checked {
        [chat::check, responses::check, anthropic::check, gemini::check][self as usize](model, body)
    }
}

impl Said {
    /// Tells replies with calls apart, for clients that merge those with one id.
    fn id(&self, prefix: &str) -> String {
        format!("{prefix}_{}", self.calls.first().map_or(0, |call| call.number))
    }
}

impl Call {
    fn halves(&self) -> [&str; 2] {
        self.arguments.split_at(self.arguments.floor_char_boundary(self.arguments.len() / 2)).into()
    }

    fn object(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap_or_default()
    }
}

/// Only the same model takes it back, and only with the same text.
fn signature(model: &str, text: &str) -> String {
    format!("signed:{model}:{}", text.len())
}

fn require(holds: bool, fault: impl std::fmt::Display) -> Checked {
    holds.then_some(()).ok_or_else(|| fault.to_string())
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn is_name(value: &Value, longest: usize) -> bool {
    (1..=longest).contains(&text(value).len())
        && text(value).bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// Its declared type must be what its header says.
fn check_image(media_type: &str, base64: &str) -> Checked {
    let is_true = [("image/png", "iVBORw0K"), ("image/jpeg", "/9j/")]
        .iter()
        .any(|known| known.0 == media_type && base64.starts_with(known.1));
    require(is_true, "an image is not of its declared type")
}

fn check_data_url(url: &Value) -> Checked {
    let (media_type, base64) = text(url).trim_start_matches("data:").split_once(";base64,").unwrap_or_default();
    check_image(media_type, base64)
}

/// With its type as the event's name.
fn named_event(data: &Value) -> String {
    format!("event: {}\ndata: {data}\n\n", text(&data["type"]))
}

#[cfg(test)]
mod tests {
    use super::Protocol::*;

    /// In these, `CALL` is a call that is right in itself, and `RESULT` is its result.
    #[test]
    fn each_refuses_what_the_real_one_does() {
        let user = r#"{"role":"user","content":"a"}"#;
        for (protocol, model, history, fault) in [
            (Chat, "m", "USER,CALL,RESULT", ""),
            (Chat, "m", "USER,CALL,USER,RESULT", "has no result"),
            (Chat, "m", "USER,RESULT", "has no call"),
            (Chat, "m", r#"USER,{"role":"assistant","content":"a","tool_calls":[]}"#, "is empty"),
            (Chat, "m", r#"USER,{"role":"assistant","content":null}"#, "is empty"),
            (Chat, "mistral", "USER,CALL,RESULT", "nine letters"),
            (Chat, "deepseek", "USER,CALL,RESULT", "reasoning_content"),
            (Responses, "m", "USER,CALL,RESULT", ""),
            (Responses, "m", "USER,CALL", "has no output"),
            (Responses, "m", "USER,RESULT", "has no call"),
            (
                Responses,
                "m",
                r#"{"type":"reasoning","summary":[],"encrypted_content":"signed:m:0"},USER"#,
                "following item",
            ),
            (Responses, "m", r#"{"type":"reasoning","id":"rs","summary":[]},CALL,RESULT"#, "invalid_encrypted_content"),
            (
                Responses,
                "m",
                r#"{"type":"function_call","id":"fc_rs","call_id":"c","name":"n","arguments":"{}"},RESULT"#,
                "reasoning item",
            ),
            (Anthropic, "m", "USER,CALL,RESULT", ""),
            (Anthropic, "m", "USER,CALL,USER,RESULT", "very next message"),
            (Anthropic, "m", "RESULT", "very next message"),
            (Anthropic, "m", r#"USER,{"role":"assistant","content":"a"}"#, "end with the user"),
            (
                Anthropic,
                "m",
                r#"USER,CALL,{"role":"user","content":[{"type":"text","text":"a"},{"type":"tool_result","tool_use_id":"c"}]}"#,
                "come first",
            ),
            (Anthropic, "m", r#"{"role":"user","content":[{"type":"text","text":" "}]}"#, "blank"),
            (Anthropic, "m", "USER,CALL,RESULT,CALL,RESULT", "unique"),
            (
                Anthropic,
                "m",
                r#"USER,{"role":"assistant","content":[{"type":"thinking","thinking":"a","signature":"signed:other:1"},{"type":"text","text":"a"}]},USER"#,
                "signature",
            ),
            (Gemini, "gemini-2.5", "USER,CALL,RESULT", ""),
            (Gemini, "m", "USER,CALL,RESULT", "signature"),
            (Gemini, "gemini-2.5", "USER,CALL,CALL,RESULT", "one response for each"),
            (Gemini, "gemini-2.5", "USER,CALL,USER", "one response for each"),
            (Gemini, "gemini-2.5", r#"USER,{"role":"model","parts":[{"text":"a"}]},CALL,RESULT"#, "must follow"),
            (Gemini, "m", r#"{"role":"user","parts":[]}"#, "empty"),
        ] {
            let [key, user, call, result] = match protocol {
                Chat => [
                    "messages",
                    user,
                    r#"{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"n","arguments":"{}"}}]}"#,
                    r#"{"role":"tool","tool_call_id":"c","content":"a"}"#,
                ],
                Responses => [
                    "input",
                    user,
                    r#"{"type":"function_call","call_id":"c","name":"n","arguments":"{}"}"#,
                    r#"{"type":"function_call_output","call_id":"c","output":"a"}"#,
                ],
                Anthropic => [
                    "messages",
                    user,
                    r#"{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"n","input":{}}]}"#,
                    r#"{"role":"user","content":[{"type":"tool_result","tool_use_id":"c"}]}"#,
                ],
                Gemini => [
                    "contents",
                    r#"{"role":"user","parts":[{"text":"a"}]}"#,
                    r#"{"role":"model","parts":[{"functionCall":{"name":"n","args":{}}}]}"#,
                    r#"{"role":"user","parts":[{"functionResponse":{"name":"n","response":{}}}]}"#,
                ],
            };
            let history = history.replace("USER", user).replace("CALL", call).replace("RESULT", result);
            let body = serde_json::from_str(&format!(r#"{{"max_tokens":9,"{key}":[{history}]}}"#)).unwrap();
            let found = protocol.check(model, &body).err().unwrap_or_default();
            assert!(found.contains(fault) && found.is_empty() == fault.is_empty(), "{protocol:?} {history}: {found}");
        }
    }
}
