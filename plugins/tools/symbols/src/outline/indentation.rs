//! Nesting by how far lines are indented.

use super::Outline;
use crate::mask::FILLER;

pub fn walk(outline: &mut Outline) {
    let (language, code) = (outline.language, outline.code);
    let brackets = language.brackets.as_deref().unwrap_or("()[]{}");
    // Each with its indentation. A heading has none, which is less than any.
    let mut open: Vec<(usize, Option<usize>)> = Vec::new();
    let (mut start, mut last, mut depth, mut is_joined) = (0, 0, 0_usize, false);
    for line in code.split_inclusive('\n') {
        let margin = |from: usize| line.len() - line[from..].trim_start_matches([' ', '\t']).len();
        let level = language.indentation.as_ref().and_then(|own| own.length(line)).unwrap_or_else(|| margin(0));
        let first = margin(level);
        let has_statement = line.as_bytes().get(first).is_some_and(|byte| ![b'\n', FILLER].contains(byte));
        if has_statement && depth == 0 && !is_joined {
            let at = start + first;
            let is_over = |own: Option<usize>, outline: &Outline| {
                own > Some(level) || (own == Some(level) && !outline.is_continuation(at))
            };
            while let Some((symbol, _)) = open.pop_if(|(_, own)| is_over(*own, outline)) {
                outline.extend(symbol, last);
            }
            let parent = open.last().map(|(symbol, _)| *symbol);
            let around = parent.map_or("top", |parent| outline.symbols[parent].kind);
            if let Some(symbol) = outline.define(at, around, parent) {
                let is_heading = outline.symbols[symbol].rule.is_heading;
                if is_heading {
                    open.drain(..).for_each(|(earlier, _)| outline.extend(earlier, last));
                    outline.symbols[symbol].parent = None;
                }
                open.push((symbol, (!is_heading).then_some(level)));
            }
        }
        for place in line.bytes().filter_map(|byte| brackets.bytes().position(|bracket| bracket == byte)) {
            depth = if place % 2 == 0 { depth + 1 } else { depth.saturating_sub(1) };
        }
        let content = line.trim_end_matches([' ', '\t', '\n']);
        if !content.is_empty() {
            last = start + content.len();
        }
        (start, is_joined) = (start + line.len(), content.ends_with('\\'));
    }
    open.into_iter().for_each(|(symbol, _)| outline.extend(symbol, last));
}
