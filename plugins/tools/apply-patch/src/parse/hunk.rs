//! Hunks, which both formats write alike.

use crate::patch::{Hunk, Line, Mark};

/// An `@@` line.
pub struct Header<'a> {
    pub anchor: Option<&'a str>,
    pub stated: Option<usize>,
    /// How many old and new lines it announces.
    pub counts: Option<(usize, usize)>,
}

pub fn header(line: &str) -> Option<Header<'_>> {
    let rest = line.strip_prefix("@@")?.trim();
    let range = |word: Option<&str>, sign: char| {
        let range = word?.strip_prefix(sign)?;
        let (start, count) = range.split_once(',').unwrap_or((range, "1"));
        Some((start.parse::<usize>().ok()?, count.parse::<usize>().ok()?))
    };
    let (inside, after) = rest.split_once("@@").unwrap_or((rest, ""));
    let mut words = inside.split_whitespace();
    let ranges = range(words.next(), '-').zip(range(words.next(), '+'));
    // Such as `@@ ... @@` and `@@ -X,Y +X,Y @@`.
    let is_filler = |text: &str| text.trim_matches(['.', '…', ' ']).is_empty();
    let is_range = inside.starts_with('-') && inside.contains(" +") && rest.contains("@@");
    let anchor = if ranges.is_some() || is_range || is_filler(inside) { after } else { rest.trim_end_matches("@@") };
    Some(Header {
        anchor: Some(anchor.trim()).filter(|anchor| !is_filler(anchor)),
        // An empty range is named by the line before it.
        stated: ranges.map(|((start, count), _)| if count == 0 { start } else { start.saturating_sub(1) }),
        counts: ranges.map(|(old, new)| (old.1, new.1)),
    })
}

pub fn is_newline_marker(line: &str) -> bool {
    line.starts_with("\\ ")
}

/// A line without a mark is taken for context, which the file must then bear out.
pub fn lines<'a>(body: &[&'a str]) -> Vec<Line<'a>> {
    let mut lines: Vec<Line> = Vec::new();
    for &text in body {
        let (mark, raw) = match text.as_bytes().first() {
            Some(b'+') => (Mark::Added, &text[1..]),
            Some(b'-') => (Mark::Removed, &text[1..]),
            Some(b' ') => (Mark::Context, &text[1..]),
            _ => (Mark::Context, text),
        };
        match lines.last_mut() {
            Some(last) if is_newline_marker(text) => last.is_unterminated = true,
            _ => lines.push(Line { mark, raw, is_unterminated: false }),
        }
    }
    lines
}

/// Empty lines at the end only set a hunk off from what follows.
pub fn without_gap<'a, 'b>(body: &'b [&'a str]) -> &'b [&'a str] {
    &body[..body.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1)]
}

/// Adds a hunk. One that has no lines lends its anchors to the next.
pub fn push<'a>(hunks: &mut Vec<Hunk<'a>>, header: Option<Header<'a>>, body: &[&'a str]) {
    let mut hunk = hunks.pop_if(|last| last.lines.is_empty()).unwrap_or_default();
    hunk.lines = lines(body);
    if let Some(Header { anchor, stated, .. }) = header {
        hunk.anchors.extend(anchor);
        hunk.stated = stated;
    }
    let has_no_place = hunk.anchors.is_empty() && hunk.stated.is_none() && hunk.old().next().is_none();
    match hunks.last_mut() {
        // Context alone, then additions alone: the one says where the other goes.
        Some(last) if has_no_place && !last.has_changes() => last.lines.append(&mut hunk.lines),
        _ => hunks.push(hunk),
    }
}
