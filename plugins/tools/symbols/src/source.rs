//! One file's text, with its comments and strings masked.

use std::cell::Cell;
use std::ops::Range;

use crate::mask;
use crate::outline::{self, Symbol};
use crate::rules::Language;

/// How much of a line is shown, and how much of that comes before the name.
const EXCERPT_BYTES: usize = 200;
const LEAD_BYTES: usize = 80;
/// Trying a pattern takes about as long as masking this many bytes.
const ATTEMPT_BYTES: usize = 100;

pub struct Source<'a> {
    pub path: String,
    pub language: &'a Language,
    text: String,
    code: String,
    line_starts: Vec<usize>,
    attempts: Cell<usize>,
}

impl<'a> Source<'a> {
    pub fn new(path: String, language: &'a Language, text: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path, language, code: mask::code(language, &text), text, line_starts, attempts: Cell::new(0) }
    }

    /// With a `focus`, symbols that hold none of its offsets may be left out.
    pub fn outline(&self, focus: Option<&[usize]>) -> Vec<Symbol<'_>> {
        let (symbols, attempts) = outline::of(self.language, &self.code, focus);
        self.attempts.update(|earlier| earlier + attempts);
        symbols
    }

    /// The work done on it so far, counted in bytes, as a component has no clock.
    pub fn cost(&self) -> usize {
        self.text.len() + self.attempts.get() * ATTEMPT_BYTES
    }

    /// The offsets at which `name` is a whole word of the code.
    pub fn uses(&self, name: &str) -> Vec<usize> {
        let name = if self.language.is_word(b'$') { name } else { name.trim_start_matches('$') };
        let (folded, code) = (mask::folded(name), self.code.as_bytes());
        let is_word = |byte: Option<&u8>| byte.is_some_and(|&byte| self.language.is_word(byte));
        let is_use = |&at: &usize| {
            let goes_back = is_word(folded.first()) && is_word(code[..at].last());
            let goes_on = is_word(folded.last()) && is_word(code.get(at + name.len()));
            !name.is_empty() && code[at..].starts_with(&folded) && !goes_back && !goes_on
        };
        self.text.match_indices(name).map(|(at, _)| at).filter(is_use).collect()
    }

    /// From 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// Such as `12` or `12-40`. It begins at the name, past any attributes.
    pub fn lines_of(&self, symbol: &Symbol) -> String {
        let follows_body = symbol.rule.closing.is_some() && symbol.kind != "type";
        let first = self.line_of(if follows_body { symbol.extent.start } else { symbol.label.start });
        let last = self.line_of(symbol.extent.end.saturating_sub(1));
        if last > first { format!("{first}-{last}") } else { first.to_string() }
    }

    /// On one line.
    pub fn words(&self, range: &Range<usize>) -> String {
        let text = &self.text[self.text.floor_char_boundary(range.start)..self.text.floor_char_boundary(range.end)];
        text[..text.floor_char_boundary(EXCERPT_BYTES)].split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The line that holds `offset`, or of a long one the part around it.
    pub fn excerpt(&self, offset: usize) -> String {
        let number = self.line_of(offset);
        let line = self.line_starts[number - 1]..self.line_starts.get(number).map_or(self.text.len(), |next| next - 1);
        let start =
            if line.len() > EXCERPT_BYTES { line.start.max(offset.saturating_sub(LEAD_BYTES)) } else { line.start };
        let end = line.end.min(start + EXCERPT_BYTES);
        let mark = |is_cut| if is_cut { "…" } else { "" };
        let part = &self.text[self.text.floor_char_boundary(start)..self.text.floor_char_boundary(end)];
        format!("{}{}{}", mark(start > line.start), part.trim().replace('\0', "\u{fffd}"), mark(end < line.end))
    }

    /// The labels of the symbol and of those around it, as in `Parser.parse`.
    pub fn full_name(&self, symbols: &[Symbol], index: usize) -> String {
        let mut names: Vec<String> = lineage(symbols, index)
            .map(|symbol| self.words(if symbol.rule.is_use { &symbol.name } else { &symbol.label }))
            .collect();
        names.reverse();
        names.join(".")
    }
}

/// The symbol and those around it, from the inside out, without the nameless.
pub fn lineage<'a>(symbols: &'a [Symbol<'a>], index: usize) -> impl Iterator<Item = &'a Symbol<'a>> {
    /// Code that is nested further than this is not for reading.
    const MAX_DEPTH: usize = 32;
    let all = std::iter::successors(symbols.get(index), |symbol| symbols.get(symbol.parent?));
    all.take(MAX_DEPTH).filter(|symbol| !symbol.name.is_empty())
}
