//! Sorts a server's errors by what can be done about them.

use reeve_plugin::provider::{Failure, FailureKind};
use reeve_plugin::serde_json::{self, Value};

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
    "exceed context limit",
    "prompt is too long",
    "prompt too long",
    "reduce the length of the messages",
    "too large for model with",
];
/// Gemini and xAI answer a bad key with 400.
const BAD_KEY: &[&str] = &["invalid_api_key", "incorrect api key", "api key not valid", "invalid api key"];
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
    failure.retry_after_ms = whole_milliseconds.and_then(|delay| delay.parse().ok());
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
    let error = root.get("error").unwrap_or(root);
    let message = [error, &error["message"], &root["detail"]].into_iter().find_map(Value::as_str).unwrap_or(&text);

    let wording = format!("{message} {} {}", error["code"], error["type"]).to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| wording.contains(phrase));
    let own_status = || [&error["status_code"], &error["code"]].into_iter().find_map(Value::as_u64);
    let kind = match status.or_else(own_status) {
        _ if says(&["insufficient_quota"]) => FailureKind::Permanent,
        Some(429) => FailureKind::Transient,
        Some(413) => FailureKind::ContextOverflow,
        _ if says(OVERFLOW) => FailureKind::ContextOverflow,
        Some(401 | 403) => FailureKind::Authentication,
        _ if says(BAD_KEY) => FailureKind::Authentication,
        Some(408 | 409 | 500..=599) => FailureKind::Transient,
        None if !says(&["invalid_request"]) => FailureKind::Transient,
        _ => FailureKind::Permanent,
    };
    Failure::new(kind, message.trim().chars().take(MESSAGE_CHARACTERS).collect::<String>())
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
            (503, "", Transient, ""),
        ] {
            assert_eq!(from_response(status, &[], body.as_bytes()), Failure::new(kind, message), "{body}");
        }
    }

    #[test]
    fn headers_decide_whether_and_when_to_retry() {
        let header = |name: &str, value: &str| [(name.to_owned(), value.to_owned())];
        assert_eq!(from_response(500, &header("x-should-retry", "false"), b"").kind, Permanent);
        assert_eq!(from_response(400, &header("x-should-retry", "true"), b"").kind, Transient);
        assert_eq!(from_response(429, &header("retry-after-ms", "250.5"), b"").retry_after_ms, Some(250));
    }
}
