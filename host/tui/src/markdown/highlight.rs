//! Colours for code, by the role of each token.

use std::sync::LazyLock;

use ratatui::style::Style;
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::look::{ACCENT, ASKING, BAD, DIM, GOOD, LINK, NOTABLE, PLAIN};
use crate::text::{Spans, span};

/// Grammars backtrack, and a longer line is minified anyway.
const MAX_LINE_BYTES: usize = 1000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
/// The first that fits counts.
static ROLES: LazyLock<Vec<(Scope, Style)>> = LazyLock::new(|| {
    let roles = [
        ("comment", DIM),
        ("string", GOOD),
        ("constant", NOTABLE),
        ("keyword.operator", PLAIN),
        ("keyword", ASKING),
        ("storage", ASKING),
        ("entity.name.function", LINK),
        ("support.function", LINK),
        ("variable.function", LINK),
        ("entity", ACCENT),
        ("support", ACCENT),
        ("markup.inserted", GOOD),
        ("markup.deleted", BAD),
        ("markup.heading", ACCENT),
        ("meta.diff.range", ACCENT),
    ];
    roles.into_iter().filter_map(|(scope, style)| Some((Scope::new(scope).ok()?, style))).collect()
});

/// Remembers one block's whole lines, as a block that streams is rendered again and again.
#[derive(Default)]
pub struct Highlighter {
    language: String,
    done: String,
    lines: Vec<Spans>,
    state: Option<(ParseState, ScopeStack)>,
}

impl Highlighter {
    pub fn lines(&mut self, language: &str, code: &str) -> Vec<Spans> {
        let (whole, unfinished) = code.split_at(code.rfind('\n').map_or(0, |end| end + 1));
        if self.language != language || !whole.starts_with(&self.done) {
            let state = find(language).map(|state| (state, ScopeStack::new()));
            *self = Self { language: language.into(), state, ..Self::default() };
        }
        for line in whole[self.done.len()..].split_inclusive('\n') {
            self.lines.push(colour(&mut self.state, line));
            self.done += line;
        }
        let last = (!unfinished.is_empty()).then(|| colour(&mut self.state.clone(), unfinished));
        self.lines.iter().cloned().chain(last).collect()
    }
}

fn find(language: &str) -> Option<ParseState> {
    let token = match language {
        "" => return None,
        "shell" | "console" | "zsh" => "bash",
        "jsx" => "tsx",
        "jsonc" => "json",
        "csharp" => "cs",
        "golang" => "go",
        other => other,
    };
    SYNTAXES.find_syntax_by_token(token).map(ParseState::new)
}

fn colour(state: &mut Option<(ParseState, ScopeStack)>, line: &str) -> Spans {
    let uncoloured = || vec![span(line.trim_end_matches('\n'), PLAIN)];
    let Some((parser, stack)) = state.as_mut().filter(|_| line.len() <= MAX_LINE_BYTES) else { return uncoloured() };
    let Ok(changes) = parser.parse_line(line, &SYNTAXES) else { return uncoloured() };
    let role = |scope: &Scope| ROLES.iter().find(|role| role.0.is_prefix_of(*scope)).map(|role| role.1);
    let token = |(text, change): (&str, _)| {
        let _ = stack.apply(change);
        let text = text.trim_end_matches('\n');
        (!text.is_empty()).then(|| span(text, stack.as_slice().iter().rev().find_map(role).unwrap_or(PLAIN)))
    };
    ScopeRegionIterator::new(&changes, line).filter_map(token).collect()
}
