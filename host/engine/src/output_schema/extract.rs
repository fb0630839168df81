//! Finding JSON in an answer that says more.

use std::fmt::Write;

/// What may be the value, the likeliest first.
pub fn pieces(answer: &str) -> impl Iterator<Item = &str> {
    [answer].into_iter().chain(fenced(answer).into_iter().rev()).chain(balanced(answer).into_iter().rev())
}

/// What stands between each pair of fences.
fn fenced(answer: &str) -> Vec<&str> {
    let (mut blocks, mut start, mut at) = (Vec::new(), None, 0);
    for line in answer.split_inclusive('\n') {
        if ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)) {
            match start.take() {
                Some(start) => blocks.push(&answer[start..at]),
                None => start = Some(at + line.len()),
            }
        }
        at += line.len();
    }
    blocks.extend(start.map(|start| &answer[start..]));
    blocks
}

/// The outermost objects and arrays, broken ones too. A part of a value is not what the model meant.
fn balanced(answer: &str) -> Vec<&str> {
    let (mut pieces, mut at) = (Vec::new(), 0);
    while let Some(start) = answer[at..].find(['{', '[']).map(|found| at + found) {
        // Neither `items[0]` nor the `[ ]` of a list of things to do is a value.
        let is_code = answer[..start].ends_with(|before: char| before.is_ascii_alphanumeric());
        at = start + 1;
        if is_meant_as_json(&answer[start..]) && !is_code && !answer[start..].starts_with("[ ]") {
            at = start + bracketed(&answer[start..]);
            pieces.push(&answer[start..at]);
        }
    }
    pieces
}

pub fn is_meant_as_json(text: &str) -> bool {
    let inside = text.get(1..).unwrap_or_default().trim_start();
    let is_item = || {
        inside.starts_with(|first: char| first.is_ascii_digit() || "-{[]".contains(first))
            || ["true", "false", "null"].iter().any(|word| inside.starts_with(word))
    };
    // A key may have lost its quotes.
    let is_key =
        || inside.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_').starts_with(':');
    match text.as_bytes().first() {
        Some(b'{') => inside.starts_with(['"', '\'', '}']) || is_key(),
        Some(b'[') => inside.starts_with(['"', '\'']) || is_item(),
        _ => false,
    }
}

/// The length up to the bracket that closes the first, or all of it.
fn bracketed(text: &str) -> usize {
    let mut depth = 0_usize;
    let is_last = |(_, letter, is_in_string): &(usize, char, bool)| {
        match letter {
            '{' | '[' if !is_in_string => depth += 1,
            '}' | ']' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    };
    letters(text).find(is_last).map_or(text.len(), |(at, ..)| at + 1)
}

/// Each with its place, and whether it is in a string.
fn letters(json: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let (mut is_in_string, mut is_escaped) = (false, false);
    json.char_indices().map(move |(at, letter)| {
        is_in_string ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        (at, letter, is_in_string)
    })
}

/// Valid JSON on one line, with whatever a terminal would act on escaped.
pub fn compact(json: &str) -> String {
    let mut line = String::new();
    for (_, letter, is_in_string) in letters(json) {
        match letter {
            _ if !is_in_string && letter.is_whitespace() => {}
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                let _ = write!(line, "\\u{:04x}", u32::from(letter));
            }
            _ => line.push(letter),
        }
    }
    line
}
