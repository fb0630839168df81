//! Where CommonMark's rules and a model's meaning part ways.

use std::ops::Range;

/// The parser would drop `[ERROR]: timeout` as a link's definition.
const DEFINING: &str = "]:";
const FOR_COLON: char = '\x01';
/// Chinese puts no space after `**注意：**`, which the parser then takes for no emphasis.
const CLOSERS: &str = "，。、；：？！）】》」”";
const OPENERS: &str = "（【《「“";
/// The first of a run of noncharacters, which are as long as those marks.
const FOR_MARKS: u32 = 0xfdd0;

fn stand_ins() -> impl Iterator<Item = (char, char)> {
    CLOSERS.chars().chain(OPENERS.chars()).zip((FOR_MARKS..).filter_map(char::from_u32))
}

/// The source with stand-ins for what would mislead the parser. Every offset stays as it was.
pub fn disguised(source: &str) -> String {
    let mut text = source.replace(DEFINING, &format!("]{FOR_COLON}"));
    for (at, stars) in source.match_indices("**") {
        let end = at + stars.len();
        let (place, mark) = match (source[..at].chars().next_back(), source[end..].chars().next()) {
            (Some(mark), Some(next)) if CLOSERS.contains(mark) && next.is_alphanumeric() => {
                (at - mark.len_utf8(), mark)
            }
            (Some(last), Some(mark)) if OPENERS.contains(mark) && last.is_alphanumeric() => (end, mark),
            _ => continue,
        };
        if let Some((_, stand_in)) = stand_ins().find(|pair| pair.0 == mark) {
            text.replace_range(place..place + mark.len_utf8(), stand_in.encode_utf8(&mut [0; 4]));
        }
    }
    text
}

pub fn undisguised(text: &str) -> String {
    let real = |letter| match letter {
        FOR_COLON => ':',
        _ if u32::from(letter) < FOR_MARKS => letter,
        _ => stand_ins().find(|pair| pair.1 == letter).map_or(letter, |pair| pair.0),
    };
    text.chars().map(real).collect()
}

/// `__init__`, `2*3*4` and `**/*.rs or src/**` are emphasis only by the letter of the rules.
pub fn is_literal(source: &str, emphasis: &Range<usize>) -> bool {
    let (before, written) = (&source[..emphasis.start], &source[emphasis.clone()]);
    let inner = written.trim_matches(['*', '_']);
    (written.starts_with("__") && !inner.contains(' '))
        || (inner.is_ascii() && before.ends_with(|last: char| last.is_ascii_alphanumeric()))
        || (inner.starts_with(['/', '.']) && inner.ends_with(['/', '.']))
}
