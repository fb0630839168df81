//! Lines such as `// ... rest unchanged`, which would be saved in place of the code they stand for.
//!
//! A line counts only if nearly every word of it is about leaving code out, so that real comments,
//! strings, `...rest` and Python's `...` pass.

use crate::patch::{Hunk, Line, Mark};

const COMMENT_OPENERS: [&str; 8] = ["//", "/*", "#", "<!--", "--", ";", "%", "(*"];
const REST: &str = "rest remainder everything";
const POINTERS: &str = "existing remaining other previous original";
const SIGNALS: &str = "unchanged unmodified untouched omitted elided truncated same brevity snip";
/// What only a remark about the source itself is likely to call unchanged.
const CODE: &str = "code implementation methods functions imports";
const FILLERS: &str = "the of is are as was were be before above below here goes go remains remain stays stay keep \
    kept left for and all else this your file function method class module component content contents body logic \
    tests lines config";
/// `// ...` alone is a placeholder where it is all that is left of so many lines.
const SWALLOWED_LINES: usize = 3;

/// The first added line that is a placeholder. `is_known` tells text that was there before.
pub fn find<'a>(path: &str, hunks: &[Hunk<'a>], is_known: impl Fn(&str) -> bool) -> Option<&'a str> {
    let is_prose = [".md", ".mdx", ".markdown"].iter().any(|extension| path.ends_with(extension));
    hunks.iter().find_map(|hunk| {
        let swallows = hunk.marked(Mark::Added).count() == 1 && hunk.marked(Mark::Removed).count() >= SWALLOWED_LINES;
        let mut is_in_example = false;
        let is_offender = |line: &&Line| {
            let text = line.text().trim();
            is_in_example ^= is_prose && line.mark != Mark::Removed && text.starts_with("```");
            line.mark == Mark::Added
                && !is_in_example
                && (is_placeholder(text) || (swallows && is_comment(text) && is_only_ellipsis(text)))
                && !is_known(text)
        };
        hunk.lines.iter().find(is_offender).map(Line::text)
    })
}

/// For a line that the file was said to have, and does not.
pub fn may_skip_lines(line: &str) -> bool {
    is_only_ellipsis(line) || is_placeholder(line.trim())
}

fn has_ellipsis(text: &str) -> bool {
    text.contains("...") || text.contains('…')
}

fn is_only_ellipsis(text: &str) -> bool {
    has_ellipsis(text) && !text.contains(char::is_alphanumeric)
}

fn is_comment(text: &str) -> bool {
    COMMENT_OPENERS.iter().any(|opener| text.starts_with(opener))
}

fn is_placeholder(line: &str) -> bool {
    let trailing = [" // ", " # ", "/*"].iter().filter_map(|opener| line.find(opener)).min();
    let trailing = trailing.filter(|&at| !line[..at].contains(['"', '\'', '`'])).map(|at| line[at..].trim_start());
    stands_for_code(line) || trailing.is_some_and(stands_for_code)
}

fn stands_for_code(text: &str) -> bool {
    let is_decoration = |character: char| !character.is_alphanumeric() && !"\"'`_".contains(character);
    let phrase = text.trim_matches(is_decoration).to_ascii_lowercase();
    let words: Vec<&str> = phrase.split([' ', '.', '…', ',', '(', ')']).filter(|word| !word.is_empty()).collect();
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let has = |list: &str| words.iter().any(|word| is_in(list, word));
    // Such as `...rest` and `(rest, unchanged)`.
    let is_code = !is_comment(text) && !phrase.replace(", ", "").contains(' ') && !text.contains("... ");
    let is_sentence = text.starts_with(char::is_uppercase) && text.ends_with('.') && !has_ellipsis(text);
    if words.len() > 12 || is_code || is_sentence || phrase.contains(['"', '\'', '`', '=']) {
        return false;
    }
    let is_known = |word: &str| [REST, POINTERS, SIGNALS, CODE, FILLERS].iter().any(|list| is_in(list, word));
    let unknown = words.iter().filter(|word| !is_known(word)).count();
    let is_set_off = is_comment(text) || text.starts_with(['[', '(', '<', '{']);
    let before_words = text.split(char::is_alphanumeric).next().unwrap_or_default();
    if has_ellipsis(before_words) && (is_comment(text) || before_words.ends_with([' ', '('])) {
        unknown <= 1
            && words.first().is_some_and(|first| is_known(first))
            && (has(REST) || has(POINTERS) || has(SIGNALS))
    } else if has(REST) {
        let is_open = has_ellipsis(text) || has(CODE) || has("here");
        (unknown <= usize::from(phrase.contains("rest of")) && has(SIGNALS)) || (unknown == 0 && is_set_off && is_open)
    } else {
        let is_left_out = has(SIGNALS) || (has(POINTERS) && (has("here") || has_ellipsis(text)));
        unknown == 0 && is_set_off && is_left_out && (has(CODE) || has("brevity") || has_ellipsis(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remarks_that_stand_for_code_are_placeholders() {
        for line in [
            "rest unchanged",
            "// ... rest unchanged",
            "// ... existing code ...",
            "# ... (rest of the file remains the same)",
            "# Rest of the function unchanged",
            "// rest of parse_args unchanged",
            "/* existing code here */",
            "{/* ... other props ... */}",
            "<!-- ... rest of the template ... -->",
            "... rest of the code ...",
            "[rest of file unchanged]",
            "// other methods omitted for brevity",
            "-- remaining code unchanged",
            "// … unchanged …",
            "// Rest of the code",
            "# existing imports...",
            "fn parse() { /* ... existing code ... */ }",
            "...  # rest unchanged",
        ] {
            assert!(is_placeholder(line), "{line}");
        }
    }

    #[test]
    fn real_code_and_comments_are_not() {
        for line in [
            "...",
            "def read(self) -> bytes: ...",
            "...rest,",
            "{ ...existing }",
            "const { first, ...rest } = props;",
            "[first, ...rest]",
            "// ...",
            "// Loading...",
            "# file unchanged",
            "// same as above",
            "# other fields remain unchanged",
            "// Skip the rest of the line.",
            "// ... and then the other thread wakes up",
            "// The rest of the buffer is unchanged by this call.",
            "assert \"rest unchanged\" in text",
            "\"// ... rest unchanged\",",
            "The rest is unchanged.",
            "rest = unchanged",
            "rest, unchanged = split(lines)",
            "unchanged,",
            "## Existing code",
            "(rest, unchanged)",
            "rest.unchanged()",
        ] {
            assert!(!is_placeholder(line), "{line}");
        }
    }
}
