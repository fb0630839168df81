//! Finds the files that are worth reading, and reads as many as there is time for.

use file_common::{count, encoding};
use reeve_plugin::files::{self, ErrorKind, Query, Selection};
use reeve_plugin::{Error, Result};

use crate::rules::{Language, Rules};
use crate::source::Source;

/// A larger file is generated, and would use most of an instance's time.
const MAX_FILE_BYTES: u32 = 2 << 20;
/// About a third of an instance's time, which leaves enough for a slow machine.
const MAX_COST: usize = 30 << 20;
/// The most that the host's search gives.
const MAX_FILES: u32 = 1000;
const NAMED_FILES: usize = 5;

pub struct Survey<'a> {
    rules: &'a Rules,
    path: String,
    glob: Option<String>,
    cost: usize,
    is_cut: bool,
    /// In no language that the rules know.
    foreign: Vec<String>,
    unread: Vec<String>,
}

impl<'a> Survey<'a> {
    pub fn new(rules: &'a Rules, path: String, glob: Option<String>) -> Self {
        let glob = glob.filter(|glob| !glob.is_empty());
        Self { rules, path, glob, cost: 0, is_cut: false, foreign: Vec::new(), unread: Vec::new() }
    }

    /// Visits each file in which `pattern` matches, for as long as `visit` says to go on.
    pub fn each(&mut self, pattern: String, ignore_case: bool, visit: &mut dyn FnMut(&Source) -> bool) -> Result<()> {
        let query = Query { pattern, ignore_case, context: 0, extra: Some(r#"{"first_only":true}"#.into()) };
        let selection = Selection { path: self.path.clone(), glob: self.glob.clone(), limit: MAX_FILES, extra: None };
        let found = files::search(&selection, &query).map_err(with_advice)?;
        self.is_cut |= found.truncated;
        for path in found.files.into_iter().map(|file| file.path) {
            let Some(language) = self.rules.language_of(&path) else {
                note(&mut self.foreign, path);
                continue;
            };
            let goes_on = self.cost < MAX_COST
                && match read(&path, language) {
                    Ok(source) => {
                        let goes_on = visit(&source);
                        self.cost += source.cost();
                        goes_on
                    }
                    Err(_) => {
                        note(&mut self.unread, path);
                        true
                    }
                };
            if !goes_on {
                self.is_cut = true;
                break;
            }
        }
        Ok(())
    }

    /// What was left out.
    pub fn gaps(&self) -> String {
        let mut text = listed("too large or not readable", &self.unread);
        text.extend(self.is_cut.then_some("[Not every file was looked at. Narrow `path` or `glob`.]\n"));
        text
    }

    pub fn foreign(&self) -> String {
        listed("in no known language, where file_grep finds the name", &self.foreign)
    }
}

/// Without the file tools' search for a look-alike, whose tables would add a quarter to the component.
pub fn with_advice(error: files::Error) -> Error {
    match error.kind {
        ErrorKind::NotFound => format!("{} Use file_find or file_list to find the right path.", error.message).into(),
        _ => error.into(),
    }
}

pub fn read<'a>(path: &str, language: &'a Language) -> Result<Source<'a>> {
    // The model sees little of the file, so it must not count as having read it.
    let chunk = files::peek(path, 0, MAX_FILE_BYTES)?;
    if chunk.size > MAX_FILE_BYTES.into() {
        return Err(format!("{path} is over {} MiB, too large to outline. Use file_grep.", MAX_FILE_BYTES >> 20).into());
    }
    let (text, _) = encoding::decode(&chunk.bytes).ok_or_else(|| format!("{path} is a binary file."))?;
    Ok(Source::new(path.into(), language, &text))
}

fn note(paths: &mut Vec<String>, path: String) {
    if !paths.contains(&path) {
        paths.push(path);
    }
}

fn listed(reason: &str, paths: &[String]) -> String {
    let (named, rest) =
        (paths[..paths.len().min(NAMED_FILES)].join(", "), if paths.len() > NAMED_FILES { ", …" } else { "" });
    if paths.is_empty() {
        String::new()
    } else {
        format!("[Skipped {} {reason}: {named}{rest}]\n", count(paths.len(), "file"))
    }
}
