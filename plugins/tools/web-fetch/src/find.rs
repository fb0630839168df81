//! The places in a text that have some words.

use std::fmt::Write;
use std::ops::Range;

/// On each side of a match.
const CONTEXT_BYTES: usize = 250;
/// Neighbouring matches are shown together, up to this.
const EXCERPT_BYTES: usize = 2000;
/// Between two letters of a match. It bounds the work on a page that is all marks.
const MAX_MARKS: usize = 12;
const MARKS: [&str; 6] = ["*", "`", "[", "![", "~~", "^"];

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
    let first = wanted.trim_start().chars().next();
    let mut from = 0;
    let mut matches = std::iter::from_fn(|| {
        let (start, length) = folded[from..].match_indices(first?).find_map(|(at, _)| {
            let near = &folded[from + at..folded.floor_char_boundary(from + at + EXCERPT_BYTES)];
            let length = match_length(near, &words, false).or_else(|| match_length(near, &words, true))?;
            Some((from + at, length))
        })?;
        from = start + length;
        Some(offset + start..offset + from)
    })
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

/// Markdown's marks are skipped, as nobody knows where a page has them. A `]` that is wanted may be the one that
/// ends a link or one after it, and `skips_links` chooses.
fn match_length(text: &str, words: &[&str], skips_links: bool) -> Option<usize> {
    let mut rest = text;
    for (number, word) in words.iter().enumerate() {
        for (at, letter) in word.char_indices() {
            let is_gap = number > 0 && at == 0;
            let mut places = std::iter::successors(Some(rest), |place| past_mark(place, is_gap)).take(MAX_MARKS);
            if is_gap {
                places.next();
            }
            rest = places
                .find_map(|place| place.strip_prefix(letter).filter(|_| !skips_links || past_link(place).is_none()))?;
        }
    }
    Some(text.len() - rest.len())
}

fn past_mark(text: &str, is_gap: bool) -> Option<&str> {
    if is_gap && text.starts_with(char::is_whitespace) {
        return Some(text.trim_start());
    }
    let past_escape = || text.strip_prefix('\\').filter(|rest| rest.starts_with('|'));
    MARKS.iter().find_map(|mark| text.strip_prefix(mark)).or_else(past_escape).or_else(|| past_link(text))
}

/// Past the `](address)` that ends a link. An address is absolute or a fragment, unlike code's `calls[0](x)`.
fn past_link(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("](")?;
    let mut depth = 0;
    for (at, byte) in rest.bytes().enumerate() {
        match byte {
            b')' if depth == 0 => return rest[..at].contains([':', '#']).then(|| &rest[at + 1..]),
            b')' => depth -= 1,
            b'(' if !rest[..at].ends_with(']') => depth += 1,
            b'(' | b' ' | b'\n' => break,
            _ => {}
        }
    }
    None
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
    fn a_match_spans_links_and_marks_and_they_can_be_found_themselves() {
        let text = "Use [the builder](https://a.example/b_(c)) to make *one* ~~old~~ `foo`(), un**tid**y, \
                    [`bar`](#bar)(), f(&[[u8](#u8)]), calls[0](x).y, *ptr, ptr, a \\| b";
        for wanted in [
            "the builder to make",
            "make one old foo()",
            "untidy",
            "bar()",
            "f(&[u8])",
            "calls[0]",
            "*ptr",
            "a | b",
            "a.example/b_(c)",
            "[the builder](https",
        ] {
            assert_eq!(find(text, wanted, 0, 1000).matches, 1, "{wanted}");
        }
        for wanted in ["thebuilder", "buil der", "0.y", " "] {
            assert_eq!(find(text, wanted, 0, 1000).matches, 0, "{wanted}");
        }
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
