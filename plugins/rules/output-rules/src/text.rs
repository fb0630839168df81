//! Small questions about one line. Regular expressions would be ten times slower in a component.

pub fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

pub fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the text has something besides spaces, and all of that is among `characters`.
pub fn is_made_of(text: &str, characters: &str) -> bool {
    let text = text.trim();
    !text.is_empty() && text.chars().all(|character| character == ' ' || characters.contains(character))
}

pub fn indent(text: &str) -> usize {
    text.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// Whether the line has text that starts within this many columns.
pub fn starts_within(text: &str, columns: usize) -> bool {
    indent(text) <= columns && !text.trim().is_empty()
}

/// Splits `PATH:LINE:REST` into the path and the rest.
pub fn located(text: &str) -> Option<(&str, &str)> {
    let (path, rest) = text.split_once(':')?;
    let (line, rest) = rest.split_once(':')?;
    (!path.is_empty() && is_number(line)).then_some((path, rest))
}

/// For a line of quoted source such as `> 12 | code` or `   | ^^`, the part before the bar.
pub fn gutter(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|character: char| matches!(character, ' ' | '>' | '0'..='9'));
    rest.starts_with('|').then(|| text[..text.len() - rest.len()].trim())
}
