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
/// Parts of the source, though a program may also work on such things.
const PARTS: &str = "logic file function method class module component";
/// What makes a sentence of a phrase that would otherwise only name some code.
const CLAUSE: &str = "is are was were be been has have may might can cannot could will would must should do does not \
    never only get gets need needs use uses run runs call calls by it this we if when because so but";
const LEFT_ALONE: [&str; 5] = ["as is", "as before", "no change", "not change", "no further change"];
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

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn is_known(word: &str) -> bool {
    [REST, POINTERS, SIGNALS, CODE, FILLERS].iter().any(|list| is_in(list, word))
}

/// Whether what follows an ellipsis names code, in any words, and says nothing about it.
fn names_code(phrase: &str, is_enclosed: bool) -> bool {
    let outside_brackets = phrase.split('(').next().unwrap_or_default();
    let words = outside_brackets.split([' ', '.', '…', ',', ')']).filter(|word| !word.is_empty());
    let words: Vec<&str> = words.skip_while(|word| is_in("keep all the your", word)).collect();
    // Such as `remains the same`.
    let is_closing = |word: &str| is_in(SIGNALS, word) || is_in("is are remains remain stays stay the goes here", word);
    let words = &words[..words.iter().rposition(|word| !is_closing(word)).map_or(0, |last| last + 1)];
    let points =
        matches!(words, ["rest" | "remainder", "of", ..]) || words.first().is_some_and(|it| is_in(POINTERS, it));
    let subject = words.split(|word| is_in("for to from", word)).next().unwrap_or_default();
    let is_code = subject.last().is_some_and(|last| is_in(CODE, last) || is_in(PARTS, last));
    points
        && !words.iter().any(|word| is_in(CLAUSE, word))
        && (is_code || (is_enclosed && matches!(words, ["existing" | "rest", ..])))
}

fn stands_for_code(text: &str) -> bool {
    let is_decoration = |character: char| !character.is_alphanumeric() && !"\"'`_".contains(character);
    let phrase = text.trim_matches(is_decoration).to_ascii_lowercase().replace("as-is", "as is");
    let words: Vec<&str> = phrase.split([' ', '.', '…', ',', '(', ')']).filter(|word| !word.is_empty()).collect();
    let has = |list: &str| words.iter().any(|word| is_in(list, word));
    // Such as `...rest` and `(rest, unchanged)`.
    let is_code = !is_comment(text) && !phrase.replace(", ", "").contains(' ') && !text.contains("... ");
    let is_sentence = text.starts_with(char::is_uppercase) && text.ends_with('.') && !has_ellipsis(text);
    if words.len() > 12 || is_code || is_sentence || phrase.contains(['"', '\'', '`', '=']) {
        return false;
    }
    let unknown = words.iter().filter(|word| !is_known(word)).count();
    let is_set_off = is_comment(text) || text.starts_with(['[', '(', '<', '{']);
    let before_words = text.split(char::is_alphanumeric).next().unwrap_or_default();
    let is_elided = has_ellipsis(before_words) && (is_comment(text) || before_words.ends_with([' ', '(']));
    let is_left_alone = LEFT_ALONE.iter().any(|wording| phrase.contains(wording))
        && words.iter().all(|word| is_known(word) || is_in("no not further change changes changed in to does", word));
    // A bare `// no changes` or `// keep the rest as is` is more likely about the program's data.
    let is_of_source = ((has(REST) || has(POINTERS)) && (has(CODE) || has(PARTS)))
        || (phrase.starts_with("no ") && has("above below"));
    if is_left_alone && (is_elided || (is_set_off && is_of_source)) {
        true
    } else if is_elided {
        let is_short = unknown <= 1 && words.first().is_some_and(|first| is_known(first));
        let is_enclosed = has_ellipsis(text.rsplit(char::is_alphanumeric).next().unwrap_or_default());
        (is_short && (has(REST) || has(POINTERS) || has(SIGNALS))) || names_code(&phrase, is_enclosed)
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
            "// ... keep existing code (handlers and render)",
            "// ... rest of the error handling code",
            "// ... previous code for parsing headers ...",
            "# ... the remaining request validation logic stays the same",
            "// ... existing validation and error handling ...",
            "// Rest of the file stays as is",
            "# existing code as-is",
            "// (no changes below)",
            "// No changes to the rest of the class",
            "/* ... no changes ... */",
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
            "// no changes",
            "// No changes to save",
            "# No changes below this line",
            "// keep the rest as is",
            "// Keep this code as is",
            "// Return the file as is",
            "// Previous code for parsing headers was too slow",
            "// ... the rest of the code assumes a sorted list",
            "// ... the rest is handled by the calling code",
            "// ... other threads may run this code",
            "// ... existing code relies on the order",
            "// ... remaining bytes go to the next buffer ...",
        ] {
            assert!(!is_placeholder(line), "{line}");
        }
    }
}
