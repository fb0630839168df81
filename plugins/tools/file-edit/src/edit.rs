//! `file_edit`.

use file_common::encoding::{self, Encoding};
use file_common::{MAX_WHOLE_FILE_BYTES, count, names};
use reeve_plugin::files::{self, Action, Expect};
use reeve_plugin::{Arguments, Error, Output, Result};

use crate::miss;
use crate::newlines::{LfView, to_lf};

/// Enough places for the model to pick from, when a match is ambiguous.
const LISTED_MATCHES: usize = 10;

#[derive(Arguments)]
pub struct Edit {
    #[argument(alias = "path")]
    file_path: String,
    /// The text to replace, with enough around it to be unique.
    old_string: String,
    new_string: String,
    /// Replace every occurrence.
    replace_all: Option<bool>,
}

pub fn file_edit(edit: Edit) -> Result<Output> {
    let (path, file) = names::with_look_alike(&edit.file_path, |path| files::read_all(path, MAX_WHOLE_FILE_BYTES))?;
    let unchanged = |problem: String| Error::new(format!("{path} was not changed: {problem}"));
    let Some((text, format)) = encoding::decode(&file.bytes) else {
        return Err(unchanged("it is a binary file, and file_edit works on text.".into()));
    };
    if format.encoding == Encoding::Unknown && !(edit.old_string.is_ascii() && edit.new_string.is_ascii()) {
        return Err(unchanged("its encoding is unknown, so old_string and new_string must be ASCII.".into()));
    }
    let replaced = replace(&text, &edit).map_err(unchanged)?;
    let bytes = format.encode(&replaced.text).map_err(|character| {
        unchanged(format!("it is in Windows-1252, which has no {character:?}. Write that another way."))
    })?;
    crate::apply(&path, Expect::Digest(file.digest), Action::Write(bytes))?;

    let place = match replaced.places {
        1 => format!("line {}", replaced.first_line),
        many => format!("{}, from line {}", count(many, "place"), replaced.first_line),
    };
    Ok(Output::new(format!("Edited {path} ({place})"), format!("Edited {path} at {place}.")))
}

struct Replaced {
    text: String,
    places: usize,
    first_line: usize,
}

fn replace(original: &str, edit: &Edit) -> std::result::Result<Replaced, String> {
    let without_bom = |text: &str| to_lf(text.strip_prefix('\u{feff}').unwrap_or(text));
    let (old, new) = (without_bom(&edit.old_string), without_bom(&edit.new_string));
    if old == new {
        return Err("old_string and new_string are the same. Put the text that you want in new_string.".into());
    }
    if old.is_empty() && !original.is_empty() {
        return Err("old_string is empty. To insert, give nearby text and repeat it in new_string. \
            To replace the whole file, use file_write."
            .into());
    }
    let view = LfView::new(original);
    let line_of = |at: usize| view.text[..at].matches('\n').count() + 1;
    let starts: Vec<usize> = view.text.match_indices(&old).map(|(at, _)| at).collect();
    let Some(&first) = starts.first() else { return Err(miss::explain(&view.text, &old, &new)) };

    // From the end, because a second match may overlap the first.
    let last = view.text.rfind(&old).unwrap_or(first);
    if last != first && edit.replace_all != Some(true) {
        let places = if starts.len() > 1 { &starts[..] } else { &[first, last] };
        let lines: Vec<_> = places.iter().take(LISTED_MATCHES).map(|&at| line_of(at).to_string()).collect();
        return Err(format!(
            "old_string occurs {} times (lines {}). Add surrounding lines to make it unique, or set replace_all.",
            places.len(),
            lines.join(", ")
        ));
    }

    let new_crlf = new.replace('\n', "\r\n");
    let (mut text, mut copied) = (String::with_capacity(original.len()), 0);
    for &start in &starts {
        let range = view.original_range(start..start + old.len());
        text += &original[copied..range.start];
        text += if new_crlf != new && view.is_crlf_at(start) { &new_crlf } else { &new };
        copied = range.end;
    }
    text += &original[copied..];
    Ok(Replaced { text, places: starts.len(), first_line: line_of(first) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, old: &str, new: &str, all: bool) -> std::result::Result<String, String> {
        let edit =
            Edit { file_path: String::new(), old_string: old.into(), new_string: new.into(), replace_all: Some(all) };
        replace(text, &edit).map(|replaced| replaced.text)
    }

    #[test]
    fn each_place_keeps_its_own_line_ending() {
        assert_eq!(edited("a\r\na\na", "a", "x\ny", true).unwrap(), "x\r\ny\r\nx\ny\nx\ny");
        assert_eq!(edited("a\r\nb", "b", "b\nc", false).unwrap(), "a\r\nb\r\nc");
        assert_eq!(edited("a\r\nb\r\nc\r\n", "\nb", "", false).unwrap(), "a\r\nc\r\n");
        assert_eq!(edited("a\nb\n", "a\r\nb", "b\r\na", false).unwrap(), "b\na\n");
    }

    #[test]
    fn overlapping_matches_are_ambiguous() {
        let error = edited("x\nx\nx\n", "x\nx", "y", false).unwrap_err();
        assert!(error.contains("occurs 2 times (lines 1, 2)"), "{error}");
    }

    #[test]
    fn an_empty_old_string_fills_only_an_empty_file() {
        assert_eq!(edited("", "", "a", false).unwrap(), "a");
        assert!(edited("b", "", "a", true).unwrap_err().contains("old_string is empty"));
    }
}
