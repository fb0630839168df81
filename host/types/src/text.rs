//! Text as it arrives from files, and as it may be shown.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Decodes a file as people save it: UTF-8 or UTF-16, with or without a BOM, else Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Some((encoding, bom)) = Encoding::for_bom(bytes) {
        return encoding.decode_without_bom_handling(&bytes[bom..]).0;
    }
    let encoding = match (bytes, std::str::from_utf8(bytes)) {
        ([1..=127, 0, 1..=127, 0, ..], _) => UTF_16LE,
        ([0, 1..=127, 0, 1..=127, ..], _) => UTF_16BE,
        (_, Ok(text)) => return text.into(),
        _ => return lenient(bytes).into(),
    };
    encoding.decode_without_bom_handling(bytes).0
}

/// UTF-8, with any other byte as Windows-1252, so that a stray one does not garble the rest.
pub fn lenient(bytes: &[u8]) -> String {
    let legacy = |bytes| WINDOWS_1252.decode_without_bom_handling(bytes).0;
    bytes.utf8_chunks().flat_map(|chunk| [chunk.valid().into(), legacy(chunk.invalid())]).collect()
}

/// Turns CRLF and lone CR into LF.
pub fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Removes escape sequences and every control character but newline and tab.
pub fn for_terminal(text: &str) -> String {
    struct Printable(String);

    impl anstyle_parse::Perform for Printable {
        fn print(&mut self, character: char) {
            let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if !character.is_control() && !reorders {
                self.0.push(character);
            }
        }

        fn execute(&mut self, byte: u8) {
            if byte == b'\t' {
                self.0.push('\t');
            }
        }
    }

    let mut printable = Printable(String::with_capacity(text.len()));
    for line in text.split_inclusive('\n') {
        // A parser for each line, so that an unfinished sequence cannot swallow the rest.
        let mut parser = anstyle_parse::Parser::<anstyle_parse::Utf8Parser>::new();
        line.bytes().for_each(|byte| parser.advance(&mut printable, byte));
        printable.0.extend(line.ends_with('\n').then_some('\n'));
    }
    printable.0
}

/// What is left on a terminal of a program's output: of each line, what was written over it last.
pub fn as_shown(output: &str) -> String {
    let last_pass = |line: &str| {
        let text = line.trim_end_matches(['\r', '\n']).rsplit('\r').next().unwrap_or_default();
        for_terminal(text) + if line.ends_with('\n') { "\n" } else { "" }
    };
    output.split_inclusive('\n').map(last_pass).collect()
}

/// Spells out every character that a terminal would act on or hide. Text that the user must judge
/// is shown this way, since removing a sequence could hide what lies within it.
pub fn spelled_out(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        // One such selector picks an emoji's form, while a run of them could carry a message.
        let follows_symbol = || shown.chars().next_back().is_some_and(|last| !last.is_ascii() && !is_invisible(last));
        match letter {
            '\n' | '\t' => shown.push(letter),
            '\u{fe0e}' | '\u{fe0f}' if follows_symbol() => shown.push(letter),
            _ if letter.is_control() || is_invisible(letter) => shown.extend(letter.escape_default()),
            _ => shown.push(letter),
        }
    }
    shown
}

/// Without what a reader would not see, and with LF for line ends. A joiner stays where it shapes a script or an emoji.
pub fn visible(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
        return text.into();
    }
    let letters: Vec<char> = for_terminal(&with_lf(text)).chars().collect();
    let is_shaped = |at: Option<usize>| {
        at.and_then(|at| letters.get(at)).is_some_and(|letter| *letter >= '\u{600}' && !is_invisible(*letter))
    };
    let is_kept = |(at, letter): &(usize, &char)| match letter {
        '\u{200c}' | '\u{200d}' => is_shaped(at.checked_sub(1)) && is_shaped(Some(at + 1)),
        _ => !is_invisible(**letter),
    };
    letters.iter().enumerate().filter(is_kept).map(|(_, letter)| letter).collect()
}

fn is_invisible(letter: char) -> bool {
    matches!(letter,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{1d173}'..='\u{1d17a}'
        | '\u{e0000}'..='\u{e0fff}')
}

/// The first line that has text, made safe for a terminal and cut to `characters`.
pub fn one_line(text: &str, characters: usize) -> String {
    let first = text.lines().map(|line| for_terminal(line).replace('\t', " ")).find(|line| !line.trim().is_empty());
    let line = first.as_deref().unwrap_or_default().trim();
    if line.chars().count() <= characters {
        return line.into();
    }
    line.chars().take(characters.saturating_sub(1)).chain(['…']).collect()
}

/// The text, or its start and end around a marker if it is longer than `bytes`.
pub fn head_and_tail(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 2));
    format!("{}\n[… {} bytes omitted …]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

/// The words of a command's output that are the same each time that it does the same.
pub fn without_timings(output: &str) -> impl Iterator<Item = &str> {
    let next_words = output.split_whitespace().skip(1).chain([""]);
    output.split_whitespace().zip(next_words).filter(|(word, next)| !is_timing(word, next)).map(|(word, _)| word)
}

/// Such as `0.02s` or `(12 ms)`, which differ each time that a command runs.
fn is_timing(word: &str, next: &str) -> bool {
    let [word, next] = [word, next].map(|word| word.trim_matches(|letter: char| !letter.is_ascii_alphanumeric()));
    let unit = word.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    unit.len() < word.len()
        && matches!(if unit.is_empty() { next } else { unit }, "ms" | "s" | "sec" | "secs" | "seconds")
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.into_iter().map(|candidate| (strsim::jaro_winkler(name, candidate), candidate));
    scored.filter(|(score, _)| *score > 0.8).max_by(|left, right| left.0.total_cmp(&right.0)).map(|best| best.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_that_is_invisible_is_spelled_out_but_an_emojis_selector() {
        assert_eq!(spelled_out("rm\u{3164}a\u{fe0f}\u{e0100}"), r"rm\u{3164}a\u{fe0f}\u{e0100}");
        assert_eq!(spelled_out("❤\u{fe0f}\u{fe0f}"), "❤\u{fe0f}\\u{fe0f}");
    }

    #[test]
    fn every_usual_encoding_gives_the_same_text() {
        let saved: [&[u8]; 7] = [
            b"ab\xc3\xa9",
            b"\xef\xbb\xbfab\xc3\xa9",
            b"ab\xe9",
            b"\xff\xfea\0b\0\xe9\0",
            b"\xfe\xff\0a\0b\0\xe9",
            b"a\0b\0\xe9\0",
            b"\0a\0b\0\xe9",
        ];
        assert_eq!(saved.map(decode), ["abé"; 7]);
    }

    #[test]
    fn no_control_sequence_survives() {
        let hostile = "a\x1b[2Jb\x1b]0;title\x07c\r\u{9b}\u{202e}\x08é\td\x1b]unfinished\nnext";
        assert_eq!(for_terminal(hostile), "abcé\td\nnext");
    }
}
