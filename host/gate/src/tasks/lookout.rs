//! The lines of a task's output that are watched for.

use reeve_types::text;
use regex::{Regex, RegexBuilder};

/// These bound what a chatty task adds to a request, and a pattern to the host's memory.
const MAX_LINES: usize = 20;
const LINE_CHARACTERS: usize = 400;
const MAX_LINE_BYTES: usize = 16 << 10;
const MAX_PATTERN_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Lookout {
    pattern: Option<Regex>,
    /// The line that has not ended yet.
    open: Vec<u8>,
    is_open_line_found: bool,
    found: Vec<String>,
    more: usize,
}

impl Lookout {
    /// What is no regular expression is looked for as it stands.
    pub fn new(pattern: &str) -> Self {
        let compile = |pattern: &str| RegexBuilder::new(pattern).size_limit(MAX_PATTERN_BYTES).build().ok();
        Self { pattern: compile(pattern).or_else(|| compile(&regex::escape(pattern))), ..Self::default() }
    }

    /// A prompt has no newline, so a line is tried as it grows.
    pub fn push(&mut self, bytes: &[u8]) {
        let Some(pattern) = &self.pattern else { return };
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.open.extend(piece);
            let line = text::as_shown(&String::from_utf8_lossy(&self.open));
            if !self.is_open_line_found && pattern.is_match(line.trim_end_matches('\n')) {
                self.is_open_line_found = true;
                match self.found.len() {
                    MAX_LINES => self.more += 1,
                    _ => self.found.push(text::one_line(&line, LINE_CHARACTERS)),
                }
            }
            if piece.ends_with(b"\n") || self.open.len() > MAX_LINE_BYTES {
                self.open.clear();
                self.is_open_line_found = false;
            }
        }
    }

    pub fn has_found(&self) -> bool {
        !self.found.is_empty()
    }

    pub fn take(&mut self) -> Vec<String> {
        let more = Some(std::mem::take(&mut self.more)).filter(|more| *more > 0);
        self.found.drain(..).chain(more.map(|more| format!("… and {more} more lines"))).collect()
    }
}
