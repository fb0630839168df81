//! The places in a text that have some words.

use std::fmt::Write;
use std::ops::Range;

/// On each side of a match.
const CONTEXT_BYTES: usize = 250;
/// Neighbouring matches are shown together, up to this.
const EXCERPT_BYTES: usize = 2000;

pub struct Found {
    pub excerpts: String,
    /// From the offset on.
    pub matches: usize,
    /// Where the first match that is not shown begins.
    pub next: Option<usize>,
}

/// Case does not count, nor which white space stands between words.
pub fn find(text: &str, wanted: &str, offset: usize, room: usize) -> Found {
    let (folded, wanted) = (fold(&text[offset..]), fold(wanted));
    let words: Vec<&str> = wanted.split_whitespace().collect();
    let first = words.first().copied().unwrap_or(" ");
    let mut matches = folded
        .match_indices(first)
        .filter_map(|(at, _)| Some(offset + at..offset + end_of_match(&folded, at, &words)?))
        .peekable();

    let mut found = Found { excerpts: String::new(), matches: 0, next: None };
    while let Some(mut span) = matches.next() {
        found.matches += 1;
        while let Some(near) =
            matches.next_if(|next| next.start < span.end + 2 * CONTEXT_BYTES && next.end < span.start + EXCERPT_BYTES)
        {
            (span.end, found.matches) = (near.end, found.matches + 1);
        }
        let shown = with_context(text, span.clone());
        if !found.excerpts.is_empty() && found.excerpts.len() + shown.len() > room {
            return Found { matches: found.matches + matches.count(), next: Some(span.start), ..found };
        }
        let _ = write!(found.excerpts, "[offset {}]\n{}\n\n", shown.start, text[shown.clone()].trim_end());
    }
    found
}

/// Keeps every character's length, so that an offset in one text holds in the other.
fn fold(text: &str) -> String {
    let lower = |letter: char| letter.to_lowercase().next().filter(|lower| lower.len_utf8() == letter.len_utf8());
    text.chars().map(|letter| lower(letter).unwrap_or(letter)).collect()
}

/// Markdown's marks between words are skipped too, as nobody knows where a page has them.
fn end_of_match(folded: &str, start: usize, words: &[&str]) -> Option<usize> {
    let mut rest = folded[start..].strip_prefix(words.first()?)?;
    for word in &words[1..] {
        let is_gap = |(_, letter): &(usize, char)| letter.is_whitespace() || "*`[".contains(*letter);
        let gaps = rest.char_indices().take(CONTEXT_BYTES / words.len() + 8).take_while(is_gap);
        rest = gaps.map(|(at, gap)| &rest[at + gap.len_utf8()..]).find_map(|after| after.strip_prefix(word))?;
    }
    Some(folded.len() - rest.len())
}

/// Whole lines where they are short, and else whole words.
fn with_context(text: &str, span: Range<usize>) -> Range<usize> {
    let from = text.ceil_char_boundary(span.start.saturating_sub(CONTEXT_BYTES));
    let to = text.floor_char_boundary(span.end + CONTEXT_BYTES);
    let (before, after) = (&text[from..span.start], &text[span.end..to]);
    let skipped = before.find('\n').or_else(|| before.find(' ')).filter(|_| from > 0).map_or(0, |at| at + 1);
    let kept = after.rfind('\n').or_else(|| after.rfind(' ')).filter(|_| to < text.len()).unwrap_or(after.len());
    from + skipped..span.end + kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_line_ends_and_marks_do_not_hide_a_match() {
        let text = "İ ÉTÉ\n  `chaud`, été chaud, étéchaud";
        assert_eq!(find(text, "été Chaud", 0, 1000).matches, 2);
        assert_eq!(find(text, "hiver", 0, 1000).excerpts, "");
    }

    #[test]
    fn every_match_is_reached_by_going_on_from_the_next() {
        let text: String = (0..40).map(|number| format!("needle {number}.\n{}", "straw é\n".repeat(99))).collect();
        let (mut seen, mut next) = (String::new(), Some(0));
        while let Some(offset) = next {
            let found = find(&text, "NEEDLE", offset, 3000);
            assert_eq!(found.matches + seen.matches("needle").count(), 40);
            assert!(found.excerpts.len() < 3100);
            (seen, next) = (seen + &found.excerpts, found.next);
        }
        assert_eq!(seen.matches("needle").count(), 40);
    }
}
