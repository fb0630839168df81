//! Sorts a server's errors by what can be done about them. Gateways pass on one vendor's errors in
//! another's protocol, so all providers know all wordings.

use reeve_plugin::provider::{Failure, FailureKind};
use reeve_plugin::serde_json::{self, Value};

use crate::items;

/// No status sets an overflow apart, so it is known by each server's wording.
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size_error",
    "exceeds the context window",
    "exceed the configured limit",
    "maximum context length",
    "maximum prompt length",
    "exceeds the available context size",
    "exceeds the maximum number of tokens",
    ") exceeds the maximum",
    "exceed context limit",
    "prompt is too long",
    "prompt too long",
    "reduce the length of the messages",
    "too large for model with",
];
/// Gemini and xAI answer a bad key with 400.
const BAD_KEY: &[&str] = &[
    "api key expired",
    "api key not valid",
    "authentication_error",
    "incorrect api key",
    "invalid api key",
    "invalid_api_key",
    "permission_error",
];
const STALE_REASONING: &[&str] = &[
    "bound to a different conversation",
    "corrupted thought signature",
    "invalid `signature` in `thinking` block",
    "invalid_encrypted_content",
    "thought signature is not valid",
];
const IMAGES_REFUSED: &[&str] = &[
    "does not support image",
    "image input is not supported",
    "image_url is only supported by certain models",
    "is not a multimodal model",
    "no endpoints found that support image input",
    "unknown variant `image_url`",
];
/// Whatever the status: OpenAI sends the first as 429, and llama.cpp the second as 500.
const LASTING: &[&str] = &["insufficient_quota", "--jinja"];
/// Within a stream, where there is no status.
const REFUSED: &[&str] = &["invalid_request", "invalid_prompt", "not_found_error", "billing_error"];
/// An HTML error page can be long, and its start says enough.
const MESSAGE_CHARACTERS: usize = 600;

pub fn from_response(status: u16, headers: &[(String, String)], body: &[u8]) -> Failure {
    let header = |name: &str| headers.iter().find(|header| header.0 == name).map(|header| header.1.trim());
    let mut failure = sort(Some(status.into()), body);
    match header("x-should-retry") {
        Some("true") => failure.kind = FailureKind::Transient,
        Some("false") if failure.kind == FailureKind::Transient => failure.kind = FailureKind::Permanent,
        _ => {}
    }
    let whole_milliseconds = header("retry-after-ms").and_then(|delay| delay.split('.').next());
    failure.retry_after_ms = whole_milliseconds.and_then(|delay| delay.parse().ok()).max(failure.retry_after_ms);
    failure
}

/// An error inside a 200, which may carry a status of its own.
pub fn from_stream(body: &[u8]) -> Failure {
    sort(None, body)
}

fn sort(status: Option<u64>, body: &[u8]) -> Failure {
    let text = String::from_utf8_lossy(body);
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let root = json.get(0).unwrap_or(&json);
    let error = root.get("error").filter(|error| !error.is_null()).unwrap_or(root);
    let message = [error, &error["message"], &root["detail"]].into_iter().find_map(Value::as_str).unwrap_or(&text);

    // OpenRouter wraps its upstream's error.
    let message = &error["metadata"]["raw"].as_str().map_or(message.into(), |raw| format!("{message}: {raw}"));

    let wording = format!("{message} {} {}", error["code"], error["type"]).to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| wording.contains(phrase));
    let own_status = || [&error["status_code"], &error["code"]].into_iter().find_map(Value::as_u64);
    let kind = match status.or_else(own_status) {
        _ if says(LASTING) => FailureKind::Permanent,
        Some(429) => FailureKind::Transient,
        // Groq's, for a request that is over the account's tokens for a minute.
        Some(413) if says(&["rate_limit_exceeded"]) => FailureKind::Permanent,
        Some(413) => FailureKind::ContextOverflow,
        _ if says(OVERFLOW) => FailureKind::ContextOverflow,
        Some(401 | 403) => FailureKind::Authentication,
        _ if says(BAD_KEY) => FailureKind::Authentication,
        _ if says(STALE_REASONING) => FailureKind::StaleReasoning,
        _ if says(IMAGES_REFUSED) => FailureKind::ImagesRefused,
        // Groq's word for a call that the model got wrong this time.
        _ if says(&["tool_use_failed"]) => FailureKind::Transient,
        Some(408 | 409 | 500..=599) => FailureKind::Transient,
        None if !says(REFUSED) => FailureKind::Transient,
        _ => FailureKind::Permanent,
    };
    let mut message: String = message.trim().chars().take(MESSAGE_CHARACTERS).collect();
    if says(&["verified to generate reasoning summaries"]) {
        message += " Or set the provider's options.reasoning_summary to false.";
    }
    Failure { retry_after_ms: items(&error["details"]).iter().find_map(retry_delay), ..Failure::new(kind, message) }
}

/// Gemini's, as in `48.2s`.
fn retry_delay(detail: &Value) -> Option<u64> {
    let seconds = detail["retryDelay"].as_str()?.strip_suffix('s')?;
    let (whole, fraction) = seconds.split_once('.').unwrap_or((seconds, ""));
    format!("{whole}{fraction:0<3.3}").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use FailureKind::{Authentication, ContextOverflow, Permanent, Transient};

    #[test]
    fn each_body_shape_gives_its_kind_and_message() {
        for (status, body, kind, message) in [
            (429, r#"{"error":{"message":"slow down"}}"#, Transient, "slow down"),
            (429, r#"{"error":{"message":"pay","code":"insufficient_quota"}}"#, Permanent, "pay"),
            (400, r#"{"error":{"message":"big","code":"context_length_exceeded"}}"#, ContextOverflow, "big"),
            (500, r#"{"error":{"message":"big","type":"exceed_context_size_error"}}"#, ContextOverflow, "big"),
            (400, r#"{"error":"Incorrect API key provided"}"#, Authentication, "Incorrect API key provided"),
            (400, r#"[{"error":{"message":"API key not valid"}}]"#, Authentication, "API key not valid"),
            (401, r#"{"detail":"Unauthorized"}"#, Authentication, "Unauthorized"),
            (404, r#"{"message":"no such model"}"#, Permanent, "no such model"),
            (502, "Bad gateway\n", Transient, "Bad gateway"),
            (
                400,
                r#"{"error":{"message":"No","metadata":{"raw":"prompt is too long"}}}"#,
                ContextOverflow,
                "No: prompt is too long",
            ),
            (413, r#"{"error":{"message":"upgrade","code":"rate_limit_exceeded"}}"#, Permanent, "upgrade"),
            (503, "", Transient, ""),
        ] {
            assert_eq!(from_response(status, &[], body.as_bytes()), Failure::new(kind, message), "{body}");
        }
    }

    #[test]
    fn an_error_within_a_stream_goes_by_its_type() {
        for (body, kind) in [
            (r#"{"type":"error","error":{"type":"overloaded_error"}}"#, Transient),
            (r#"{"type":"error","error":{"type":"invalid_request_error"}}"#, Permanent),
            (r#"{"type":"error","error":{"type":"authentication_error"}}"#, Authentication),
            (r#"{"type":"error","code":"context_length_exceeded","message":"big"}"#, ContextOverflow),
            (r#"{"error":{"code":400,"message":"The input token count (9) exceeds the maximum"}}"#, ContextOverflow),
            (r#"{"error":{"code":503,"status":"UNAVAILABLE"}}"#, Transient),
        ] {
            assert_eq!(from_stream(body.as_bytes()).kind, kind, "{body}");
        }
    }

    #[test]
    fn headers_decide_whether_and_when_to_retry() {
        let header = |name: &str, value: &str| [(name.to_owned(), value.to_owned())];
        assert_eq!(from_response(500, &header("x-should-retry", "false"), b"").kind, Permanent);
        assert_eq!(from_response(400, &header("x-should-retry", "true"), b"").kind, Transient);
        assert_eq!(from_response(429, &header("retry-after-ms", "250.5"), b"").retry_after_ms, Some(250));
        for (delay, expected) in [("48s", 48_000), ("0.25s", 250), ("1.2345678s", 1234)] {
            let body = format!(r#"{{"error":{{"details":[{{}},{{"retryDelay":"{delay}"}}]}}}}"#);
            assert_eq!(from_response(429, &[], body.as_bytes()).retry_after_ms, Some(expected));
        }
    }
}
