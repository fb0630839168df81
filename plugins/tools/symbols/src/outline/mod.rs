//! The definitions in masked code, and what each is within.

mod braces;
mod focus;
mod indentation;

use std::ops::Range;

use regex_lite::Captures;

use crate::rules::{Anchor, Language, Nesting, Rule};

/// How much of a statement a pattern sees: enough for a long list of parameters.
const STATEMENT_BYTES: usize = 2000;

/// Its ranges are offsets in the file.
#[derive(Clone)]
pub struct Symbol<'a> {
    pub rule: &'a Rule,
    pub kind: &'a str,
    /// Empty for a group such as Go's `const (…)`, which is not shown.
    pub name: Range<usize>,
    /// The name with what qualifies it.
    pub label: Range<usize>,
    /// From its statement's first byte to its last.
    pub extent: Range<usize>,
    /// Always an earlier symbol.
    pub parent: Option<usize>,
}

/// The symbols in the order of their statements, and how many patterns were tried. With a `focus`, those
/// that hold none of its offsets may be left out.
pub fn of<'a>(language: &'a Language, code: &'a str, focus: Option<&[usize]>) -> (Vec<Symbol<'a>>, usize) {
    let mut outline = Outline { language, code, symbols: Vec::new(), attempts: 0 };
    match language.nesting.unwrap_or(Nesting::Braces) {
        Nesting::Braces => braces::walk(&mut outline, focus),
        Nesting::Indentation => indentation::walk(&mut outline),
    }
    (outline.symbols, outline.attempts)
}

struct Outline<'a> {
    language: &'a Language,
    code: &'a str,
    symbols: Vec<Symbol<'a>>,
    attempts: usize,
}

impl<'a> Outline<'a> {
    /// Adds what the statement at `start` defines, directly within something of the kind `around`. Gives
    /// the symbol, whose extent is so far that of the match.
    fn define(&mut self, start: usize, around: &str, parent: Option<usize>) -> Option<usize> {
        let applies = |rule: &&Rule| match &rule.within[..] {
            [] => !["list", "directive"].contains(&around),
            kinds => kinds.iter().any(|kind| kind == around),
        };
        let mut rules = self.language.definitions.iter().filter(applies).peekable();
        rules.peek()?;
        let modifiers = self.language.modifiers.as_ref().and_then(|modifiers| modifiers.regex(Anchor::Repeated));
        let at = start
            + modifiers.and_then(|modifiers| modifiers.find(self.statement(start))).map_or(0, |found| found.end());
        let statement = self.statement(at);
        let (rule, captures) = rules.find_map(|rule| {
            self.attempts += 1;
            let captures = rule.pattern.captures(statement)?;
            rule.unless.as_ref().and_then(|unless| unless.length(statement)).is_none().then_some((rule, captures))
        })?;
        let kind = captures.name("kind").map(|kind| kind.as_str()).or(rule.kind.as_deref()).unwrap_or_default();
        let (index, extent) = (self.symbols.len(), start..at + captures[0].trim_end().len());
        let symbol = Symbol { rule, kind, name: at..at, label: at..at, extent, parent };
        self.symbols.push(named(symbol.clone(), &captures, at));

        let mut at = at + captures[0].len();
        while let Some(more) = rule.more.as_ref().and_then(|more| more.captures(self.statement(at))) {
            if more[0].is_empty() {
                break;
            }
            self.symbols.push(named(Symbol { extent: at..at + more[0].len(), ..symbol.clone() }, &more, at));
            at += more[0].len();
        }
        Some(index)
    }

    /// Takes the name after a closing brace: as the symbol's own if it has none, else as another for it.
    fn name_after(&mut self, index: usize, at: usize) {
        let symbol = self.symbols[index].clone();
        let Some(captures) = symbol.rule.closing.as_ref().and_then(|closing| closing.captures(self.statement(at)))
        else {
            return;
        };
        if symbol.name.is_empty() {
            self.symbols[index] = named(symbol, &captures, at);
        } else {
            self.symbols.push(named(
                Symbol { kind: "type", extent: at..at + captures[0].len(), ..symbol },
                &captures,
                at,
            ));
        }
    }

    fn extend(&mut self, index: usize, end: usize) {
        let extent = &mut self.symbols[index].extent;
        extent.end = extent.end.max(end);
    }

    fn is_continuation(&self, at: usize) -> bool {
        self.language.continues.as_ref().is_some_and(|continues| continues.length(self.statement(at)).is_some())
    }

    fn statement(&self, at: usize) -> &'a str {
        &self.code[at..self.code.len().min(at + STATEMENT_BYTES)]
    }
}

fn named<'a>(symbol: Symbol<'a>, captures: &Captures, at: usize) -> Symbol<'a> {
    let range = |group| captures.name(group).map(|found| at + found.start()..at + found.end());
    let name = range("name").unwrap_or(at..at);
    Symbol { label: range("label").unwrap_or(name.clone()), name, ..symbol }
}
