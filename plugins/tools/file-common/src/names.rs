//! Names that look the same and are not, such as those of macOS screenshots.

use reeve_plugin::files::{self, ErrorKind};
use reeve_plugin::{Error, Result};
use unicode_normalization::UnicodeNormalization;

/// Runs `operation` on `path`, or, if nothing is there, on its single look-alike. Gives the path
/// that was used.
pub fn with_look_alike<T>(
    path: &str,
    operation: impl Fn(&str) -> std::result::Result<T, files::Error>,
) -> Result<(String, T)> {
    match operation(path) {
        Err(error) if error.kind == ErrorKind::NotFound => match find(path, plain) {
            Some(actual) => operation(&actual).map(|value| (actual, value)).map_err(Error::from),
            None => Err(with_suggestion(path, error)),
        },
        result => Ok((path.to_owned(), result?)),
    }
}

/// Adds what to try next to a "not found".
pub fn with_suggestion(path: &str, error: files::Error) -> Error {
    if error.kind != ErrorKind::NotFound {
        return error.into();
    }
    suggest(&error.message, find(path, |name| plain(name).to_lowercase()))
}

/// A "not found" with a rougher guess, for a component that cannot afford Unicode's 120 KB of tables.
pub fn missing(path: &str) -> Error {
    suggest(&format!("{path} does not exist."), find(path, skeleton))
}

fn suggest(message: &str, similar: Option<String>) -> Error {
    Error::new(match similar {
        Some(similar) => format!("{message} Did you mean {similar}?"),
        None => format!("{message} Use file_find or file_list to find the right path."),
    })
}

/// A name without its case, spaces and apostrophes, or its accented Latin letters in either form.
fn skeleton(name: &str) -> String {
    let mut kept = String::new();
    for character in name.chars() {
        match character {
            '\u{300}'..='\u{36f}' => _ = kept.pop(),
            '\u{c0}'..='\u{24f}' | '\'' | '\u{2018}' | '\u{2019}' => {}
            space if space.is_whitespace() => {}
            other => kept.push(other.to_ascii_lowercase()),
        }
    }
    kept
}

/// The existing path whose every part is the only one that `fold` makes equal to that of `path`.
fn find(path: &str, fold: fn(&str) -> String) -> Option<String> {
    let (folder, name) = path.trim_end_matches('/').rsplit_once('/').unwrap_or((".", path));
    let folder = if folder.is_empty() { "/" } else { folder };
    let listing = match files::list(folder) {
        Err(error) if error.kind == ErrorKind::NotFound && folder != "." => files::list(&find(folder, fold)?),
        result => result,
    };
    let wanted = fold(name);
    let paths = listing.ok()?.entries.into_iter().map(|entry| entry.path);
    let mut alike = paths.filter(|path| path.rsplit('/').next().is_some_and(|name| fold(name) == wanted));
    alike.next().filter(|_| alike.next().is_none())
}

fn plain(name: &str) -> String {
    let simplify = |character: char| match character {
        '\u{2018}' | '\u{2019}' => '\'',
        space if space.is_whitespace() => ' ',
        other => other,
    };
    name.nfd().map(simplify).collect()
}
