//! The user's own editor.

use std::process::Command;
use std::{env, fs};

use reeve_types::text::decode;

use crate::words::t;

/// Gives the text as it was saved. The terminal must be free.
pub fn edit(text: &str) -> Result<String, String> {
    let chosen = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| env::var(name).ok())
        .find(|editor| !editor.trim().is_empty());
    let editor = chosen.unwrap_or("vi".into());
    let failed = |problem: &dyn ToString| t!("editor.failed", editor = editor, problem = problem.to_string());
    let file =
        tempfile::Builder::new().prefix("reeve-draft-").suffix(".md").tempfile().map_err(|error| failed(&error))?;
    fs::write(&file, text).map_err(|error| failed(&error))?;
    // As git does, since the variable may have arguments. The file's name is no part of the script.
    let status = Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file.path()).status();
    match status.map_err(|error| failed(&error))? {
        status if status.success() => Ok(decode(&fs::read(&file).map_err(|error| failed(&error))?).into()),
        status => Err(failed(&status)),
    }
}
