//! Lines for the model, within a bound.

use reeve_plugin::{Output, Result};

use crate::rules::Rules;

/// Bounds what one call costs in the model's context.
const MAX_BYTES: usize = 30 << 10;
const MAX_PROBLEMS: usize = 5;

pub struct Lines {
    pub text: String,
    pub shown: usize,
    pub total: usize,
    limit: usize,
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self { text: String::new(), shown: 0, total: 0, limit }
    }

    /// Counts a line, and keeps it if there is room.
    pub fn push(&mut self, line: impl FnOnce() -> String) {
        if self.shown < self.limit && self.text.len() < MAX_BYTES {
            self.text.extend([&line(), "\n"]);
            self.shown += 1;
        }
        self.total += 1;
    }

    pub fn with_rest(&self, advice: &str) -> String {
        match self.total - self.shown {
            0 => self.text.clone(),
            rest => format!("{}[{rest} more. {advice}]\n", self.text),
        }
    }
}

/// Runs a tool that gives a title and a text, and adds what is wrong with the users' rules, even to an error.
pub fn with_rules(tool: impl FnOnce(&Rules) -> Result<(String, String)>) -> Result<Output> {
    let rules = Rules::load();
    let problems: String =
        rules.problems.iter().take(MAX_PROBLEMS).map(|problem| format!("[Tell the user: {problem:.900}]\n")).collect();
    match tool(&rules) {
        Ok((title, text)) if problems.is_empty() => Ok(Output::new(title, text)),
        Ok((title, text)) => Ok(Output::new(title + "; lang-rules.toml has an error", text + &problems)),
        Err(error) if problems.is_empty() => Err(error),
        Err(error) => Err(format!("{error}\n{problems}").into()),
    }
}

pub fn or_workspace(path: Option<String>) -> String {
    path.filter(|path| !path.is_empty()).unwrap_or_else(|| ".".into())
}
