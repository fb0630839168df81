//! What some servers want back with a reply in the next request, carried as opaque data.

use reeve_plugin::serde_json::{self, Map, Value};

#[derive(Default)]
pub struct Echo {
    /// DeepSeek demands this field back and Groq refuses it, so it returns only where it came from.
    pub used_reasoning_content: bool,
    /// OpenRouter's signed or encrypted reasoning.
    details: Vec<Value>,
    /// Gemini's signature for each call, or null.
    pub call_extras: Vec<Value>,
}

impl Echo {
    /// Joins fragments of readable reasoning, and keeps any other entry whole.
    pub fn add_detail(&mut self, detail: &Value) {
        let Some(fields) = detail.as_object() else { return };
        let continued = self.details.last_mut().filter(|last| {
            matches!(detail["type"].as_str(), Some("reasoning.text" | "reasoning.summary"))
                && last["type"] == detail["type"]
                && last["index"] == detail["index"]
                && last["signature"].as_str().is_none_or(str::is_empty)
        });
        let Some(last) = continued else { return self.details.push(detail.clone()) };
        for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            match (key.as_str(), &mut last[key], value) {
                ("text" | "summary", Value::String(joined), Value::String(more)) => *joined += more,
                (_, slot, _) => *slot = value.clone(),
            }
        }
    }

    pub fn into_opaque(self) -> Option<String> {
        let mut data = Map::new();
        if self.used_reasoning_content {
            data.insert("reasoning_content".into(), true.into());
        }
        if !self.details.is_empty() {
            data.insert("reasoning_details".into(), self.details.into());
        }
        if self.call_extras.iter().any(|extra| !extra.is_null()) {
            data.insert("extra_content".into(), self.call_extras.into());
        }
        (!data.is_empty()).then(|| Value::Object(data).to_string())
    }
}

/// Puts what [`Echo::into_opaque`] saved back on an assistant message.
pub fn restore(opaque: &str, reasoning: &str, message: &mut Value) {
    let Ok(data) = serde_json::from_str::<Value>(opaque) else { return };
    if data["reasoning_content"] == true {
        message["reasoning_content"] = reasoning.into();
    }
    if let Some(details) = data.get("reasoning_details") {
        message["reasoning_details"] = details.clone();
    }
    let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
    for (call, extra) in calls.zip(data["extra_content"].as_array().into_iter().flatten()) {
        if !extra.is_null() {
            call["extra_content"] = extra.clone();
        }
    }
}
