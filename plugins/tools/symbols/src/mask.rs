//! Blanks comments and strings, and leaves all else at its offset.

use crate::rules::{Anchor, Body, Language, Nesting, Region};

/// A string becomes one `"` and then these, which patterns take for white space. A comment becomes spaces.
pub const FILLER: u8 = 0x0c;
/// Strings in code in strings: bounds the stack.
const MAX_DEPTH: usize = 40;
/// How far back `after` sees, not counting the white space just before.
const AFTER_BYTES: usize = 16;
const MAX_GAP_BYTES: usize = 200;

/// ASCII as long as `text`, so any offset in it is a character's. Patterns know only ASCII letters,
/// so each byte of another becomes an `x`.
pub fn folded(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    if !text.is_ascii() || bytes.contains(&FILLER) {
        for (at, letter) in text.char_indices().filter(|(_, letter)| !letter.is_ascii() || *letter == FILLER.into()) {
            bytes[at..at + letter.len_utf8()].fill(if letter.is_alphanumeric() { b'x' } else { b' ' });
        }
    }
    bytes
}

pub fn code(language: &Language, text: &str) -> String {
    let outside =
        language.starts_in.as_ref().and_then(|start| language.comments.iter().find(|own| own.start.contains(start)));
    let mut masker = Masker {
        language,
        text,
        code: folded(text),
        at: 0,
        depth: 0,
        may_open: [false; 256],
        waiting: Vec::new(),
        outside,
        unclosed: Vec::new(),
    };
    for start in language.comments.iter().chain(&language.strings).flat_map(|region| &region.start) {
        start.bytes().take(1).for_each(|first| masker.may_open[usize::from(first)] = true);
    }
    if let Some(end) = outside.and_then(|region| region.end.as_ref()) {
        masker.blank(text.find(end).map_or(0, |at| at + end.len()), b' ');
    }
    masker.code(&[]);
    String::from_utf8(masker.code).unwrap_or_default()
}

struct Masker<'a> {
    language: &'a Language,
    text: &'a str,
    code: Vec<u8>,
    at: usize,
    depth: usize,
    /// By a region's first byte, which spares most bytes all other tests.
    may_open: [bool; 256],
    /// Those whose body begins on the next line.
    waiting: Vec<Open<'a>>,
    /// The comment that the file begins in, and may end in.
    outside: Option<&'a Region>,
    /// The kinds that ran to the end of the file. Trying them again would take quadratic time.
    unclosed: Vec<&'a Region>,
}

struct Open<'a> {
    region: &'a Region,
    filler: u8,
    /// Empty for one that the line ends.
    end: String,
    /// What takes one more `end`, if anything.
    inner: String,
}

impl<'a> Masker<'a> {
    /// Passes over code, up to and with one of `ends` that is in no brackets.
    fn code(&mut self, ends: &[String]) {
        let mut brackets = 0_usize;
        while let Some(&byte) = self.code.get(self.at) {
            if let Some(end) = ends.iter().find(|end| brackets == 0 && self.sees(end)) {
                return self.blank(end.len(), FILLER);
            }
            if self.may_open[usize::from(self.text.as_bytes()[self.at])] && self.region() {
                continue;
            }
            self.at += 1;
            match byte {
                b'(' | b'[' | b'{' => brackets += 1,
                b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
                b'\n' => std::mem::take(&mut self.waiting).iter().for_each(|open| self.body(open)),
                // A prefix such as `r` opens a string only at the start of a word.
                _ if is_letter(&byte) => {
                    self.at += self.code[self.at..].iter().take_while(|byte| is_letter(byte)).count()
                }
                _ => {}
            }
        }
    }

    /// Passes over a comment or string, if one begins here.
    fn region(&mut self) -> bool {
        let (start, Language { comments, strings, .. }) = (self.at, self.language);
        let mut regions = comments.iter().map(|own| (own, b' ')).chain(strings.iter().map(|own| (own, FILLER)));
        let Some((length, open)) = regions.find_map(|(region, filler)| self.opening(region, filler)) else {
            return false;
        };
        self.blank(length, open.filler);
        if open.filler == FILLER {
            self.code[start] = b'"';
        }
        match open.region {
            Region { body: Some(_), .. } => self.waiting.push(open),
            Region { then: Some(_), end: None, .. } => {}
            region if self.outside.is_some_and(|outside| std::ptr::eq(outside, region)) => {
                self.content(&open, true);
                // Leaving the code ends a statement.
                if self.language.nesting != Some(Nesting::Indentation) {
                    self.code[start] = b';';
                }
            }
            region => {
                let is_multiline = region.multiline || (open.filler == b' ' && region.end.is_some());
                if !self.content(&open, is_multiline) && is_multiline && self.depth == 0 {
                    self.take_back(region, start);
                    return false;
                }
            }
        }
        true
    }

    /// What never closes was likely none, as a backtick in JSX text, and must not hide the rest of the file.
    fn take_back(&mut self, region: &'a Region, start: usize) {
        self.code.truncate(start);
        self.code.extend(folded(&self.text[start..]));
        self.at = start;
        self.waiting.clear();
        self.unclosed.push(region);
    }

    fn opening(&self, region: &'a Region, filler: u8) -> Option<(usize, Open<'a>)> {
        region.start.iter().filter(|start| self.sees(start)).find_map(|start| {
            if self.unclosed.iter().any(|&unclosed| std::ptr::eq(unclosed, region)) {
                return None;
            }
            let inner = if region.nests { start.clone() } else { String::new() };
            let mut open = Open { region, filler, end: region.end.clone().unwrap_or_default(), inner };
            let mut length = start.len();
            if let Some(then) = &region.then {
                let captures = then.captures(self.text.get(self.at + length..)?)?;
                length += captures[0].len();
                captures.expand(&std::mem::take(&mut open.end), &mut open.end);
                // As in Ruby's `%w(…)`.
                if let Some(pair) = ["()", "[]", "{}", "<>"].iter().find(|pair| pair[..1] == open.end) {
                    open.inner = std::mem::replace(&mut open.end, pair[1..].into());
                }
            }
            self.follows(region).then_some((length, open))
        })
    }

    fn follows(&self, region: &Region) -> bool {
        let Some(after) = region.after.as_ref().and_then(|after| after.regex(Anchor::End)) else { return true };
        let before = || self.code[..self.at].iter().rev().take_while(|&&byte| byte != b'\n');
        let reach = before().take(MAX_GAP_BYTES).take_while(|byte| b" \t".contains(byte)).count() + AFTER_BYTES;
        let length = before().take(reach + 1).count();
        // The byte beyond the reach is there only to keep `^` from matching in the middle of a line.
        let line = str::from_utf8(&self.code[self.at - length..self.at]).unwrap_or_default();
        after.is_match_at(line, usize::from(length > reach))
    }

    /// Blanks up to and with the region's end, or else to the end of the line or file. Says whether it was closed.
    fn content(&mut self, open: &Open<'a>, is_multiline: bool) -> bool {
        let mut nested = 0;
        let end = if open.region.body.is_some() { "" } else { &open.end };
        while self.at < self.code.len() {
            if let Some(literal) = open.region.literal.iter().find(|literal| self.sees(literal)) {
                self.blank(literal.len(), open.filler);
            } else if self.sees(end) {
                self.blank(end.len(), open.filler);
                if nested == 0 {
                    return true;
                }
                nested -= 1;
            } else if self.code[self.at] == b'\n' && !is_multiline {
                return false;
            } else if self.sees(&open.inner) {
                self.blank(open.inner.len(), open.filler);
                nested += 1;
            } else if open.region.escape == Some(self.code[self.at]) {
                self.blank(2, open.filler);
            } else if !self.hole(open) {
                self.blank(1, open.filler);
            }
        }
        false
    }

    /// Passes over code within a string, if some begins here.
    fn hole(&mut self, open: &Open<'a>) -> bool {
        let Some(hole) = open.region.code.iter().find(|hole| self.depth < MAX_DEPTH && self.sees(&hole.start)) else {
            return false;
        };
        self.blank(hole.start.len(), FILLER);
        if let Some(then) = &hole.then {
            self.at += self.text.get(self.at..).and_then(|rest| then.length(rest)).unwrap_or(0);
        } else {
            self.depth += 1;
            self.code(&hole.end);
            self.depth -= 1;
        }
        true
    }

    /// Blanks the lines of a heredoc or an indented block, from the start of its first.
    fn body(&mut self, open: &Open<'a>) {
        let indentation = |line: &str| line.len() - line.trim_start().len();
        let opener = self.text.get(..self.at).and_then(|before| before.lines().next_back()).unwrap_or_default();
        let mut margin = None;
        while let Some(line) = self.text.get(self.at..).and_then(|rest| rest.lines().next()) {
            if open.region.body == Some(Body::Heredoc) {
                let rest = line.trim_start().strip_prefix(&open.end);
                if rest.is_some_and(|rest| {
                    rest.trim().is_empty() || rest.trim_start().starts_with([';', ',', ')', ']', '.'])
                }) {
                    return self.blank(indentation(line) + open.end.len(), FILLER);
                }
            } else if !line.trim().is_empty() {
                let own = indentation(line);
                if own < *margin.get_or_insert(own.max(indentation(opener) + 1)) {
                    return;
                }
            }
            self.content(open, false);
            self.blank(1, FILLER);
        }
    }

    fn sees(&self, text: &str) -> bool {
        let rest = &self.text.as_bytes()[self.at..];
        !text.is_empty() && rest.first() == text.as_bytes().first() && rest.starts_with(text.as_bytes())
    }

    fn blank(&mut self, length: usize, filler: u8) {
        let end = (self.at + length).min(self.code.len());
        self.code[self.at..end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = filler);
        self.at = end;
    }
}

fn is_letter(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}
