//! Variables, from the process and the home's `.env`, and their use as `${NAME}`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use reeve_types::text;

/// What `.env` sets stays here and never enters the process's environment, so no command gets it.
#[derive(Default)]
pub(crate) struct Environment(BTreeMap<String, String>);

impl Environment {
    pub(crate) fn load(env_file: &Path, warnings: &mut Vec<String>) -> Self {
        let mut environment = Self::default();
        match fs::read(env_file) {
            Ok(bytes) => {
                let skipped = environment.add_file(&text::decode(&bytes));
                let warn = |line| format!("{}:{line}: skipped, because it is not NAME=value", env_file.display());
                warnings.extend(skipped.into_iter().map(warn));
            }
            Err(error) if crate::files::is_absent(&error) => {}
            Err(error) => warnings.push(format!("{} was skipped: {error}", env_file.display())),
        }
        let process =
            env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        environment.0.extend(process.filter(|(_, value)| !value.is_empty()));
        environment
    }

    /// The file to use in place of the home's `config.toml`.
    pub(crate) fn named_config_file(&self, flag: Option<&Path>) -> Option<PathBuf> {
        flag.map(PathBuf::from).or_else(|| self.get("REEVE_CONFIG").map(PathBuf::from))
    }

    /// Gives the numbers of the lines that were skipped. Their text may be a key, so it is not given.
    fn add_file(&mut self, text: &str) -> Vec<usize> {
        let text: String = text::with_lf(text).split_inclusive('\n').map(with_literal_dollars).collect();
        let mut skipped = Vec::new();
        for item in dotenvy::from_read_iter(text.as_bytes()) {
            match item {
                Ok((name, value)) => drop(self.0.insert(name, value)),
                Err(dotenvy::Error::LineParse(rest, _)) => {
                    let at = text.find(rest.trim()).unwrap_or_default();
                    skipped.push(text[..at].matches('\n').count() + 1);
                }
                Err(_) => break,
            }
        }
        skipped
    }

    /// An empty variable counts as unset.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.keys().filter_map(|name| Some((name.as_str(), self.get(name)?)))
    }

    /// Replaces `${NAME}` and `${NAME:-default}`; `$${` is a literal `${`. Fails with the name of
    /// an unset variable.
    pub(crate) fn expand<'a>(&self, template: &'a str) -> Result<String, &'a str> {
        let expand = |piece| match piece {
            Piece::Text(text) => Ok(text),
            Piece::Variable { name, default } => self.get(name).or(default).ok_or(name),
        };
        pieces(template).into_iter().map(expand).collect()
    }
}

/// Whether the value of this variable, if it has one, is from the home's `.env`. An empty one does not override that.
pub(crate) fn is_from_file(name: &str) -> bool {
    env::var(name).unwrap_or_default().is_empty()
}

/// A key may well have a `$` in it, and the parser would cut it there. Only `${` is a variable.
fn with_literal_dollars(line: &str) -> String {
    if line.split_once('=').is_some_and(|(_, value)| value.trim_start().starts_with('\'')) {
        return line.into();
    }
    line.replace("\\$", "$").replace('$', "\\$").replace("\\${", "${")
}

/// The variables that `template` refers to.
pub(crate) fn names(template: &str) -> impl Iterator<Item = &str> {
    pieces(template).into_iter().filter_map(|piece| match piece {
        Piece::Variable { name, .. } => Some(name),
        Piece::Text(_) => None,
    })
}

/// All that `template` itself says, defaults included, with a space for each variable.
pub(crate) fn literal_part(template: &str) -> String {
    let literal = |piece| match piece {
        Piece::Text(text) => text,
        Piece::Variable { default, .. } => default.unwrap_or(" "),
    };
    pieces(template).into_iter().map(literal).collect()
}

enum Piece<'a> {
    Text(&'a str),
    Variable { name: &'a str, default: Option<&'a str> },
}

fn pieces(mut rest: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = rest.split_once("${") {
        if before.ends_with('$') {
            pieces.extend([Piece::Text(before), Piece::Text("{")]);
            rest = after;
            continue;
        }
        let Some((inner, after)) = after.split_once('}') else { break };
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
        pieces.extend([Piece::Text(before), Piece::Variable { name, default }]);
        rest = after;
    }
    pieces.push(Piece::Text(rest));
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_expand() {
        let mut environment = Environment::default();
        assert_eq!(environment.add_file("A=1\r\nnot a setting\r\nexport B='two words'\r\nEMPTY=\r\n"), [2]);
        environment.add_file("C=a$b\\$\nD='a$b'\nE=\"$b${C}\"");
        for (template, expected) in [
            ("${C} ${D} ${E}", Ok("a$b$ a$b $ba$b$")),
            ("x${A}y${B}", Ok("x1ytwo words")),
            ("${EMPTY:-d}${A:-d}", Ok("d1")),
            ("$${A} $A ${A", Ok("${A} $A ${A")),
            ("${MISSING}", Err("MISSING")),
        ] {
            assert_eq!(environment.expand(template), expected.map(String::from));
        }
    }
}
