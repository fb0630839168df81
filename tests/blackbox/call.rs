//! The calls that tests make most.

use scripted_model::Reply;
use serde_json::{Value, json};

pub type Call = (&'static str, Value);

pub fn read(path: &str) -> Call {
    ("file_read", json!({"file_path": path}))
}

pub fn write(path: &str, content: &str) -> Call {
    ("file_write", json!({"file_path": path, "content": content}))
}

pub fn edit(path: &str, old: &str, new: &str) -> Call {
    ("file_edit", json!({"file_path": path, "old_string": old, "new_string": new}))
}

pub fn remove(path: &str) -> Call {
    ("file_remove", json!({"file_path": path}))
}

pub fn patch(patch: &str) -> Call {
    ("apply_patch", json!({"patch": patch}))
}

pub fn grep(pattern: &str) -> Call {
    ("file_grep", json!({"pattern": pattern}))
}

pub fn exec(command: &str) -> Call {
    ("shell_exec", json!({"command": command}))
}

/// With the probe plugin, which passes the move to the host as it is.
pub fn shift(from: &str, to: &str) -> Call {
    ("armed", json!({"changes": [{"path": from, "move_to": to}]}))
}

/// A script that makes each call in a step of its own, and then answers.
pub fn steps<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Vec<Reply> {
    calls.into_iter().map(|(name, arguments)| Reply::call(name, arguments)).chain([Reply::text("Done.")]).collect()
}
