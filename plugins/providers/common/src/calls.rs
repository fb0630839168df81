//! Tool calls. One that any model made must be acceptable in every other's history.

use reeve_plugin::provider::ToolCall;
use reeve_plugin::serde_json::Value;

use crate::parsed;

const MAX_NAME_BYTES: usize = 64;
/// That of Chat Completions, which is the least.
const MAX_ID_BYTES: usize = 40;
const SHORT_ID_BYTES: usize = 9;

fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-')
}

pub fn new(id: &str, name: &str, arguments: &str) -> ToolCall {
    let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
    ToolCall { id: id.into(), name: name.into(), arguments: arguments.into(), extra: None }
}

/// Arguments that come as JSON text, or as the value itself.
pub fn arguments_in(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        value => value.to_string(),
    }
}

pub fn are_whole(arguments: &str) -> bool {
    arguments.trim_end().ends_with('}') && parsed(arguments).is_object()
}

/// Servers parse the history's arguments, and would refuse every request after broken ones.
pub fn object(arguments: &str) -> &str {
    if are_whole(arguments) { arguments } else { "{}" }
}

/// A model can call a tool by a name that no API would take back.
pub fn name(name: &str) -> String {
    let start = (!name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')).then_some('_');
    let letters = name.chars().map(|letter| if is_plain(letter) { letter } else { '_' });
    start.into_iter().chain(letters).take(MAX_NAME_BYTES).collect()
}

/// The id itself, unless some API would refuse it.
pub fn id(id: &str) -> String {
    if id.len() <= MAX_ID_BYTES && id.chars().all(is_plain) { id.into() } else { short_id(id) }
}

/// Nine letters or digits, which are the same for a call and its result.
pub fn short_id(id: &str) -> String {
    const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    if id.len() == SHORT_ID_BYTES && id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return id.into();
    }
    // FNV-1a, since a hash that changed with the compiler would change a resumed session's prefix.
    let hash =
        id.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    (0..SHORT_ID_BYTES as u32).map(|place| char::from(DIGITS[(hash / 62_u64.pow(place) % 62) as usize])).collect()
}
