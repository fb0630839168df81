//! Nesting by braces. A statement begins after `{`, `}` or `;`, or on a new line, and a definition
//! owns the braces that come before its statement ends.

use super::{Outline, focus};
use crate::mask::FILLER;

/// Each `#if` keeps a copy of what is open, which must not add up.
const MAX_SAVED_SCOPES: usize = 100;

/// A definition whose statement has not ended.
#[derive(Clone, Copy)]
struct Pending {
    symbol: usize,
    indentation: usize,
    has_body: bool,
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    /// Its owner's kind, or `top`, `block` for other braces, or `list` for other brackets.
    kind: &'a str,
    closer: u8,
    /// What its symbols are within.
    parent: Option<usize>,
    pending: Option<Pending>,
    has_commas: bool,
}

struct Walk<'a, 'b> {
    outline: &'b mut Outline<'a>,
    focus: Option<&'b [usize]>,
    /// Nothing before this is of interest.
    skipped: usize,
    scope: Scope<'a>,
    outer: Vec<Scope<'a>>,
    /// What was open at each `#if`, since each of its branches may open the same brace.
    choices: Vec<Option<(Scope<'a>, Vec<Scope<'a>>)>>,
    /// Where the last pattern's match ends. No statement begins before that.
    matched: usize,
    /// The end of the last byte that is not white space or a comment.
    last: usize,
}

pub fn walk(outline: &mut Outline, focus: Option<&[usize]>) {
    let (code, directive) = (outline.code, outline.language.directive.as_deref());
    let scope = Scope { kind: "top", closer: 0, parent: None, pending: None, has_commas: false };
    let mut walk =
        Walk { outline, focus, skipped: 0, scope, outer: Vec::new(), choices: Vec::new(), matched: 0, last: 0 };
    let (mut start, mut is_directive) = (0, false);
    for line in code.split_inclusive('\n') {
        let content = line.trim_start_matches([' ', '\t']);
        let indentation = line.len() - content.len();
        if !is_directive && directive.is_some_and(|directive| content.starts_with(directive)) {
            walk.directive(start + indentation);
            is_directive = true;
        }
        if is_directive {
            is_directive = content.trim_end().ends_with('\\');
        } else {
            walk.line(start + indentation, content, indentation);
        }
        start += line.len();
    }
    while !walk.outer.is_empty() {
        walk.close(walk.last);
    }
    walk.finish();
}

impl Walk<'_, '_> {
    fn line(&mut self, start: usize, content: &str, indentation: usize) {
        let Some(first) = content.bytes().next().filter(|&first| first != b'\n') else { return };
        let goes_on = |pending: Pending| {
            let is_part = start < self.matched || first == FILLER || (first == b'{' && !pending.has_body);
            is_part || indentation > pending.indentation || self.outline.is_continuation(start)
        };
        if !self.scope.pending.is_some_and(goes_on) {
            self.finish();
        }
        let mut is_start = self.scope.pending.is_none_or(|pending| pending.has_body);
        for (at, byte) in (start..).zip(content.bytes()).filter(|(_, byte)| !b" \t\r\n".contains(byte)) {
            if is_start && at >= self.matched && !b"{})];,.\x0c".contains(&byte) {
                self.statement(at, indentation);
            }
            is_start = match byte {
                b'{' | b'(' | b'[' => self.open(at, byte),
                b'}' => {
                    // Brackets that were left open end here too.
                    while !self.outer.is_empty() && self.close(at + 1) != b'}' {}
                    true
                }
                b')' | b']' if self.scope.closer == byte => {
                    self.close(at + 1);
                    false
                }
                b';' | b',' if byte == b';' || (self.scope.has_commas && at + 1 >= self.matched) => {
                    self.scope.has_commas &= byte == b',';
                    self.last = at + 1;
                    self.finish();
                    true
                }
                _ => false,
            };
            self.last = at + 1;
        }
    }

    fn statement(&mut self, at: usize, indentation: usize) {
        // What follows a body may be more of a type that has braces, and a word cannot be.
        if !b"|&>[".contains(&self.outline.code.as_bytes()[at]) {
            self.finish();
        }
        if at < self.skipped {
            return;
        }
        if let Some(end) = self.focus.and_then(|offsets| focus::skippable(self.outline.code.as_bytes(), at, offsets)) {
            self.skipped = end;
        } else if let Some(symbol) = self.outline.define(at, self.scope.kind, self.scope.parent) {
            self.finish();
            self.matched = self.outline.symbols[symbol].extent.end;
            self.scope.pending = Some(Pending { symbol, indentation, has_body: false });
        }
    }

    /// Says whether a statement may begin just inside.
    fn open(&mut self, at: usize, opener: u8) -> bool {
        let pending = self.scope.pending.as_mut();
        let parent = pending.as_ref().map(|pending| pending.symbol).or(self.scope.parent);
        let is_group = |symbol: usize| self.outline.symbols[symbol].name.is_empty() && at + 1 == self.matched;
        let kind = match pending {
            Some(pending) if opener == b'{' || is_group(pending.symbol) => {
                pending.has_body = true;
                self.outline.symbols[pending.symbol].kind
            }
            _ if opener == b'{' => "block",
            _ => "list",
        };
        let closer = if opener == b'(' { b')' } else { opener + 2 };
        let has_commas = self.outline.language.comma_separated.iter().any(|own| own == kind);
        self.outer.push(std::mem::replace(&mut self.scope, Scope { kind, closer, parent, pending: None, has_commas }));
        has_commas || kind != "list"
    }

    /// Gives the bracket that the scope was waiting for.
    fn close(&mut self, end: usize) -> u8 {
        self.finish();
        let closer = self.scope.closer;
        self.scope = self.outer.pop().unwrap_or(self.scope);
        if let Some(pending) = self.scope.pending {
            self.outline.extend(pending.symbol, end);
            if closer == b'}' {
                self.outline.name_after(pending.symbol, end);
            }
        }
        closer
    }

    fn finish(&mut self) {
        if let Some(pending) = self.scope.pending.take() {
            self.outline.extend(pending.symbol, self.last);
        }
    }

    fn directive(&mut self, at: usize) {
        if self.scope.pending.is_some_and(|pending| pending.has_body) {
            self.finish();
        }
        self.outline.define(at, "directive", self.scope.parent);
        let mut branches = self.outline.language.branches.iter();
        match branches.position(|branch| branch.length(self.outline.statement(at)).is_some()) {
            Some(0) => {
                self.choices.push((self.outer.len() < MAX_SAVED_SCOPES).then(|| (self.scope, self.outer.clone())))
            }
            Some(1) => {
                if let Some(Some(before)) = self.choices.last().cloned() {
                    (self.scope, self.outer) = before;
                }
            }
            Some(_) => drop(self.choices.pop()),
            None => {}
        }
    }
}
