//! Paths as headers write them.

/// One side of a unified diff.
pub struct Side {
    /// `None` for `/dev/null`.
    pub path: Option<String>,
    /// `diff -N` dates a missing file to the start of 1970, in local time.
    pub is_dated_missing: bool,
}

/// A path that may be in quotes. `None` if it is empty.
pub fn plain(text: &str) -> Option<String> {
    let text = text.trim();
    let bare = || text.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).unwrap_or(text).to_owned();
    Some(quoted(text).filter(|(_, rest)| rest.is_empty()).map_or_else(bare, |(path, _)| path))
        .filter(|path| !path.is_empty())
}

/// What follows `---` or `+++`.
pub fn side(text: &str) -> Side {
    let text = text.trim();
    let (path, date) = quoted(text).unwrap_or_else(|| {
        let end = text.find('\t').or_else(|| date_start(text)).unwrap_or(text.len());
        (text[..end].trim_end().to_owned(), &text[end..])
    });
    Side {
        path: Some(path).filter(|path| !matches!(path.as_str(), "/dev/null" | "a/dev/null" | "b/dev/null")),
        is_dated_missing: ["1970-01-01 ", "1969-12-31 "].iter().any(|day| date.trim_start().starts_with(day)),
    }
}

/// Where ` 2024-05-06 07:` begins, for a date whose tab has become spaces.
fn date_start(text: &str) -> Option<usize> {
    const SHAPE: &[u8] = b" 0000-00-00 00:";
    let shape = |byte: &u8| if byte.is_ascii_digit() { b'0' } else { *byte };
    text.as_bytes().windows(SHAPE.len()).position(|window| window.iter().map(shape).eq(SHAPE.iter().copied()))
}

/// What follows `diff --git`.
pub fn pair(text: &str) -> Option<(String, String)> {
    let text = text.trim();
    if let Some((old, rest)) = quoted(text) {
        return Some((old, plain(rest)?));
    }
    // Names may hold spaces, but two that differ only in their prefixes are equally long.
    let middle = Some(text.len() / 2).filter(|&middle| text.as_bytes().get(middle) == Some(&b' '));
    let at = middle.or_else(|| text.find(" b/")).or_else(|| text.find(' '))?;
    Some((text[..at].into(), plain(&text[at..])?))
}

/// The first components, with their slashes, of two names that differ in nothing else.
pub fn prefixes(old: &str, new: &str) -> Option<[String; 2]> {
    let (old, new) = old.split_once('/').zip(new.split_once('/'))?;
    (old.0 != new.0 && old.1 == new.1).then(|| [old.0, new.0].map(|first| format!("{first}/")))
}

/// A string in C's quotes at the start of `text`, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let inside = text.strip_prefix('"')?;
    let (mut bytes, mut rest) = (Vec::new(), inside.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [b'"', ..] => return Some((String::from_utf8(bytes).ok()?, &inside[inside.len() - rest.len() + 1..])),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), 4)
            }
            [b'\\', letter, ..] => {
                (b"abtnvfr".iter().zip(7..).find(|pair| *pair.0 == letter).map_or(letter, |pair| pair.1), 2)
            }
            [byte, ..] => (byte, 1),
            [] => return None,
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
