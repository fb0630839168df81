//! Gemini. A model is as strict as Gemini 3, unless it is named `gemini-2…`.

use serde_json::{Value, json};

use super::{Checked, Said, check_image, items, require, signature, text};

fn parts(said: &Said, model: &str) -> Vec<Value> {
    let words = [json!({"text": said.reasoning, "thought": true}), json!({"text": said.text})];
    let mut parts: Vec<Value> = words.into_iter().filter(|part| part["text"] != "").collect();
    // It goes on the first call, or else on the end of the text.
    let signed = parts.len();
    parts.extend(said.calls.iter().map(|call| json!({"functionCall": {"name": call.name, "args": call.object()}})));
    parts.extend(said.calls.is_empty().then(|| json!({"text": ""})));
    parts[signed]["thoughtSignature"] = signature(model, "").into();
    parts
}

fn event(parts: &[Value], is_last: bool) -> Value {
    let usage = json!({"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 6, "thoughtsTokenCount": 4});
    json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": is_last.then_some("STOP")}], "usageMetadata": usage})
}

pub fn stream(said: &Said, model: &str) -> Vec<String> {
    let parts = parts(said, model);
    parts
        .chunks(1)
        .enumerate()
        .map(|(index, part)| format!("data: {}\r\n\r\n", event(part, index + 1 == parts.len())))
        .collect()
}

pub fn whole(said: &Said, model: &str) -> Value {
    event(&parts(said, model), true)
}

pub fn check(model: &str, body: &Value) -> Checked {
    let (thinking, is_early) = (&body["generationConfig"]["thinkingConfig"], model.starts_with("gemini-2"));
    require(body["contents"].is_array(), "the body is not JSON with contents")?;
    require(
        thinking["thinkingLevel"].is_null() || (thinking["thinkingBudget"].is_null() && !is_early),
        "thinkingLevel is not supported here",
    )?;
    let (mut awaited, mut last_role) = (Vec::new(), "");
    for turn in items(&body["contents"]) {
        let parts = items(&turn["parts"]);
        require(!parts.is_empty(), "parts must not be empty")?;
        let names = |key: &str| parts.iter().filter_map(|part| part[key]["name"].as_str()).collect::<Vec<_>>();
        require(
            names("functionResponse") == awaited && (awaited.is_empty() || parts.len() == awaited.len()),
            "there must be one response for each call",
        )?;
        awaited = names("functionCall");
        require(awaited.is_empty() || last_role == "user", "calls must follow the user's turn or responses")?;
        last_role = text(&turn["role"]);
        let first_call = parts.iter().find(|part| part["functionCall"].is_object());
        require(
            is_early || first_call.is_none_or(|part| part["thoughtSignature"].is_string()),
            "a call lacks its thought signature",
        )?;
        for part in parts {
            let (signed, response) = (part["thoughtSignature"].as_str(), &part["functionResponse"]);
            require(
                signed.is_none_or(|signed| {
                    signed == signature(model, "") || signed == "skip_thought_signature_validator"
                }),
                "Corrupted thought signature",
            )?;
            require(
                response.is_null() || (response["response"].is_object() && (!is_early || response["parts"].is_null())),
                "a response is malformed",
            )?;
            for image in items(&response["parts"])
                .iter()
                .chain([part])
                .map(|part| &part["inlineData"])
                .filter(|image| image.is_object())
            {
                check_image(text(&image["mimeType"]), text(&image["data"]))?;
            }
        }
    }
    require(awaited.is_empty() && last_role == "user", "there must be one response for each call")
}
