//! What `@@ fn name` says of where a hunk goes.

use std::ops::Range;

use super::document::{Document, Likeness, Match};
use super::indent_of;
use super::index::is_word;

/// `diff -p` cuts a heading off at this many bytes, and git at twice as many, even within a word.
const CUT_HEADING_BYTES: usize = 40;

/// The lines that the last anchor may mean, each anchor being looked for under the one before.
pub fn places(document: &Document, anchors: &[&str]) -> Vec<usize> {
    let Some((first, inner)) = anchors.split_first() else { return Vec::new() };
    inner.iter().fold(occurrences(document, first, 0..document.len()), |outer, anchor| {
        let within = |&place: &usize| occurrences(document, anchor, place + 1..block_end(document, place).unwrap_or(0));
        let mut found: Vec<usize> = outer.iter().flat_map(within).collect();
        if let (true, Some(place)) = (found.is_empty(), outer.first()) {
            found = occurrences(document, anchor, place + 1..document.len());
            found.truncate(if outer.len() == 1 { 1 } else { usize::MAX });
        }
        found
    })
}

/// Whole lines if there are any, and otherwise lines that hold the anchor as whole words.
fn occurrences(document: &Document, anchor: &str, range: Range<usize>) -> Vec<usize> {
    let lines = document.lines_to_search(anchor, range);
    let whole: Vec<usize> = lines.iter().copied().filter(|&index| document.text(index).trim() == anchor).collect();
    if !whole.is_empty() {
        return whole;
    }
    lines.into_iter().filter(|&index| holds(document.text(index), anchor)).collect()
}

fn holds(line: &str, anchor: &str) -> bool {
    let joins = |left: &str, right: &str| left.ends_with(is_word) && right.starts_with(is_word);
    line.match_indices(anchor).any(|(at, _)| !joins(&line[..at], anchor) && !joins(anchor, &line[at + anchor.len()..]))
}

/// The last line before `end` from which a diff may have taken this heading.
pub fn heading_before(document: &Document, heading: &str, end: usize) -> Option<usize> {
    let is_cut_from = |line: &str| heading.len() >= CUT_HEADING_BYTES && line.contains(heading);
    (0..end).rfind(|&index| holds(document.text(index), heading) || is_cut_from(document.text(index)))
}

/// Whether another definition begins between `place` and `start`, which git would have named instead.
pub fn is_superseded(document: &Document, place: usize, start: usize) -> bool {
    let depth = indent_of(document.text(place)).len();
    let opens = |line: &str| indent_of(line).len() <= depth && line.trim_start().starts_with(char::is_alphabetic);
    (place + 1..start).any(|index| opens(document.text(index)))
}

/// The first line after the indented block that `place` opens, if it opens one.
fn block_end(document: &Document, place: usize) -> Option<usize> {
    let depth = |index: usize| indent_of(document.text(index)).len();
    let is_deeper = |index: usize| depth(index) > depth(place) && !document.text(index).trim().is_empty();
    // Brackets on lines of their own, and Rust's `where`, belong to the block that they are level with.
    let goes_on = |index: usize| {
        let text = document.text(index).trim();
        let is_frame = text.starts_with(['{', '}', ')', ']']) || text == "where" || text == "end";
        text.is_empty() || is_deeper(index) || (is_frame && depth(index) == depth(place))
    };
    let end = (place + 1..document.len()).find(|&index| !goes_on(index)).unwrap_or(document.len());
    (place + 1..end).any(is_deeper).then_some(end)
}

/// Those of the matches, each `length` lines long, that the anchors at `places` point to.
pub fn narrow(document: &Document, places: &[usize], matches: &[Match], length: usize) -> Vec<Match> {
    let is_close = |found: &&Match| found.likeness <= Likeness::TrailingSpace;
    let mut chosen: Vec<Match> = Vec::new();
    for &place in places {
        // A hunk may repeat its anchor as context.
        let after = &matches[matches.partition_point(|found| found.start + length <= place)..];
        let adjacent = after.iter().take_while(|found| found.start <= place + 1).filter(is_close).last();
        match (adjacent, block_end(document, place)) {
            (Some(adjacent), _) => chosen.push(*adjacent),
            (None, Some(end)) => chosen.extend(after.iter().take_while(|found| found.start < end)),
            // A heading or a plain line does not show where its part ends, so the next match is meant.
            (None, None) => chosen.extend(after.iter().find(is_close).into_iter().chain(after.first())),
        }
    }
    chosen.sort_unstable_by_key(|found| found.start);
    chosen.dedup();
    chosen
}
