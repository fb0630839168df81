//! The tools that look for files. The host does the walking and matching; these word the result.

mod find;
mod grep;
mod list;

use crate::find::file_find;
use crate::grep::file_grep;
use crate::list::file_list;

/// Bounds what one search costs in the model's context.
const MAX_BYTES: usize = 30 << 10;

fn or_workspace(path: Option<String>) -> String {
    path.filter(|path| !path.is_empty()).unwrap_or_else(|| ".".into())
}

/// Joins as many lines as fit, and says whether any were left out.
fn bounded(lines: impl IntoIterator<Item = String>) -> (String, bool) {
    let mut text = String::new();
    for line in lines {
        if text.len() + line.len() > MAX_BYTES {
            return (text, true);
        }
        text.extend([&line, "\n"]);
    }
    (text, false)
}

reeve_plugin::export_tools!(file_grep, file_find, file_list);
