//! What a review asks of the model.

use std::path::Path;

use serde_json::Value;

use crate::Error;

const PROMPT: &str = include_str!("review.md");

#[derive(Clone, Copy)]
pub enum Reviewed<'a> {
    Uncommitted,
    Staged,
    /// All that differs from a revision.
    Since(&'a str),
}

/// The prompt of a turn, which should be read-only.
pub fn review_prompt(workspace: &Path, reviewed: Reviewed<'_>, focus: &str) -> Result<String, Error> {
    if !workspace.ancestors().any(|folder| folder.join(".git").exists()) {
        return Err(Error::Setup(format!(
            "{} is in no git repository, so it has no changes to review",
            workspace.display()
        )));
    }
    let (changes, arguments) = match reviewed {
        Reviewed::Uncommitted => ("the uncommitted changes, new files too".into(), String::new()),
        Reviewed::Staged => ("the staged changes".into(), r#" (with {"staged":true})"#.into()),
        Reviewed::Since(base) => {
            (format!("the changes since {base}"), format!(r#" (with {{"base":{}}})"#, Value::from(base)))
        }
    };
    let focus = Some(focus.trim()).filter(|focus| !focus.is_empty()).map(|focus| format!("\nFocus on this: {focus}"));
    let prompt =
        PROMPT.replace("{arguments}", &arguments).replacen("{changes}", &changes, 1) + &focus.unwrap_or_default();
    Ok(prompt.trim_end().into())
}
