//! Whether a request would find the one before it in a provider's prompt cache.

use anyhow::Result;
use serde_json::Value;

/// What marks a reply in the history of a request. Neither can be inside a string, where quotes are escaped.
const REPLY_MARKS: [&str; 2] = [r#""role":"assistant""#, r#""type":"function_call","#];
const BLOCK: usize = 1024;

/// Two requests in a row, less the run of messages that they share byte for byte, which can be megabytes.
pub struct Succession {
    earlier: String,
    pub later: String,
}

impl Succession {
    pub fn new(earlier: &str, later: &str) -> Self {
        let blocks = earlier.as_bytes().chunks_exact(BLOCK).zip(later.as_bytes().chunks_exact(BLOCK));
        let shared = &later[..later.floor_char_boundary(BLOCK * blocks.take_while(|(old, new)| old == new).count())];
        // The last is looked for first, which spares a scan of the whole for the form that is not in use.
        let near_end = shared.floor_char_boundary(shared.len().saturating_sub(32 * BLOCK));
        let span =
            |start| shared[near_end..].rfind(start).and_then(|last| Some((shared.find(start)?, near_end + last)));
        let (from, to) = REPLY_MARKS.into_iter().find_map(span).unwrap_or_default();
        let [earlier, later] = [earlier, later].map(|body| [&body[..from], &body[to..]].concat());
        Self { earlier, later }
    }

    pub fn only_appends(&self) -> Result<bool> {
        Ok(prompt(&self.later)?.starts_with(&prompt(&self.earlier)?))
    }
}

/// The tools, the system prompt and each message, in the order in which a model reads them.
fn prompt(body: &str) -> Result<Vec<String>> {
    let mut body: Value = body.parse()?;
    drop_cache_markers(&mut body);
    let history = ["messages", "input"].into_iter().filter_map(|key| body[key].as_array()).flatten();
    Ok(["tools", "system", "instructions"].iter().map(|key| &body[key]).chain(history).map(Value::to_string).collect())
}

/// They move from request to request, and a text is put in a block of its own to carry one.
fn drop_cache_markers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_cache_markers),
        Value::Object(fields) => {
            fields.shift_remove("cache_control");
            fields.values_mut().for_each(drop_cache_markers);
            if let Some(content) = fields.get_mut("content")
                && let Some([block]) = content.as_array().map(Vec::as_slice)
                && block["type"] == "text"
            {
                *content = block["text"].clone();
            }
        }
        _ => {}
    }
}
