//! The end of what a command has printed, as a terminal would have left it.

use std::collections::VecDeque;

use reeve_types::text::for_terminal;

use crate::look::DIM;
use crate::text::{Item, Wrap, span};
use crate::words::t;

const KEPT_LINES: usize = 2000;
const LINE_BYTES: usize = 2000;

#[derive(Default)]
pub struct Output {
    lines: VecDeque<String>,
    /// The line that has not ended, with any escape sequences.
    open: String,
    dropped: u64,
}

/// A progress bar returns to the start of its line, and only its last state stays.
fn settled(line: &str) -> String {
    let last = line.rsplit('\r').map(for_terminal).find(|state| !state.is_empty()).unwrap_or_default();
    if last.len() > LINE_BYTES { last[..last.floor_char_boundary(LINE_BYTES)].to_owned() + "…" } else { last }
}

impl Output {
    pub fn of(text: &str) -> Self {
        let mut output = Self::default();
        output.push(text, 0);
        output
    }

    pub fn push(&mut self, text: &str, skipped_lines: u64) {
        if skipped_lines > 0 {
            *self = Self { dropped: self.dropped + self.lines.len() as u64 + skipped_lines, ..Self::default() };
        }
        for part in text.split_inclusive('\n') {
            self.open += part;
            if let Some(line) = self.open.strip_suffix('\n') {
                self.lines.push_back(settled(line));
                self.open.clear();
            }
        }
        if self.open.len() > 4 * LINE_BYTES {
            self.open = settled(&self.open) + if self.open.ends_with('\r') { "\r" } else { "" };
        }
        let excess = self.lines.len().saturating_sub(KEPT_LINES);
        self.dropped += self.lines.drain(..excess).count() as u64;
    }

    /// How many lines come before those that it gives.
    fn last(&self, most: usize) -> (u64, Vec<String>) {
        let open = Some(settled(&self.open)).filter(|open| !open.is_empty());
        // Blank lines would fill a preview.
        let is_shown = |line: &&String| most == usize::MAX || !line.trim().is_empty();
        let (mut lines, mut before) = (Vec::new(), self.lines.len() + open.iter().len());
        for line in self.lines.iter().chain(&open).rev() {
            if is_shown(&line) && lines.len() == most {
                break;
            }
            lines.extend(Some(line).filter(is_shown).cloned());
            before -= 1;
        }
        lines.reverse();
        (self.dropped + before as u64, lines)
    }

    pub fn len(&self) -> usize {
        self.lines.len() + usize::from(!self.open.is_empty())
    }

    /// The last lines, after a word on those before.
    pub fn items(&self, most: usize, style: ratatui::style::Style, wrap: Wrap) -> Vec<Item> {
        let (hidden, lines) = self.last(most);
        let mark = (hidden > 0).then(|| Item::new([span(t!("call.earlier", n = hidden), DIM)], Wrap::Clip));
        mark.into_iter().chain(lines.iter().map(|line| Item::new([span(line, style)], wrap))).collect()
    }

    /// For the model.
    pub fn text(&self) -> String {
        let (hidden, lines) = self.last(usize::MAX);
        let mark = (hidden > 0).then(|| format!("[… {hidden} lines omitted …]"));
        mark.into_iter().chain(lines).map(|line| line + "\n").collect()
    }
}
