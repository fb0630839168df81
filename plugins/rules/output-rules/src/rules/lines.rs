//! The rule that a user makes from regular expressions.

use reeve_plugin::{Arguments, Error, Result};
use regex_lite::Regex;

use crate::line::Noise;
use crate::{log, shell};

#[derive(Arguments)]
pub struct Options {
    /// The first words of the commands that it applies to. Default: every command.
    pub commands: Option<Vec<String>>,
    /// Lines that match one of these are dropped.
    pub drop: Option<Vec<String>>,
    /// Lines that match one of these stay. With no `drop`, all others are dropped.
    pub keep: Option<Vec<String>>,
}

pub fn apply(scripts: &[&str], text: &str, Options { commands, drop, keep }: Options) -> Result<Option<String>> {
    let (drop, keep) = (compile("drop", drop)?, compile("keep", keep)?);
    let applies = commands.is_none_or(|prefixes| prefixes.iter().any(|prefix| runs(scripts, prefix)));
    if !applies || (drop.is_empty() && keep.is_empty()) {
        return Ok(None);
    }
    Ok(log::shorten(&log::plain(text), &|lines| {
        for line in lines {
            let matches = |patterns: &[Regex]| patterns.iter().any(|pattern| pattern.is_match(line.text));
            if (drop.is_empty() || matches(&drop)) && !matches(&keep) {
                line.omit(Noise::Matched);
            }
        }
    }))
}

fn compile(option: &str, patterns: Option<Vec<String>>) -> Result<Vec<Regex>> {
    let compile = |pattern: String| {
        Regex::new(&pattern).map_err(|error| Error::new(format!("`{pattern}` in `{option}` is not valid: {error}")))
    };
    patterns.into_iter().flatten().map(compile).collect()
}

fn runs(scripts: &[&str], prefix: &str) -> bool {
    let prefix: Vec<String> = prefix.split_whitespace().map(String::from).collect();
    let mut commands = scripts.iter().flat_map(|script| shell::commands(script));
    commands.any(|command| command.written.starts_with(&prefix) || command.words.starts_with(&prefix))
}
