//! `file_write`.

use file_common::encoding::{self, Encoding};
use file_common::{MAX_WHOLE_FILE_BYTES, count};
use reeve_plugin::files::{self, Action, ErrorKind, Expect};
use reeve_plugin::{Arguments, Output, Result};

use crate::newlines;

#[derive(Arguments)]
pub struct Write {
    #[argument(alias = "path")]
    file_path: String,
    /// The whole file.
    content: String,
}

pub fn file_write(Write { file_path, content }: Write) -> Result<Output> {
    let lines = count(content.lines().count(), "line");
    let (verb, expect, (bytes, note)) = match files::read_all(&file_path, MAX_WHOLE_FILE_BYTES) {
        Ok(old) => ("Replaced", Expect::Digest(old.digest), in_the_style_of(&old.bytes, content)),
        Err(error) if error.kind == ErrorKind::NotFound => ("Created", Expect::Absent, (content.into_bytes(), "")),
        Err(_) => ("Wrote", Expect::Anything, (content.into_bytes(), "")),
    };
    crate::apply(&file_path, expect, Action::Write(bytes))?;
    let title = format!("{verb} {file_path} ({lines})");
    Ok(Output::new(&title, format!("{title}.{note}")))
}

/// The model never sees a file's line endings or encoding, so it cannot be asked to repeat them.
fn in_the_style_of(old: &[u8], content: String) -> (Vec<u8>, &'static str) {
    let Some((old_text, format)) = encoding::decode(old) else { return (content.into_bytes(), "") };
    let content = if format.has_bom { content.trim_start_matches('\u{feff}') } else { &content };
    let (content, note) = if newlines::is_mostly_crlf(&old_text) && !content.contains('\r') {
        (content.replace('\n', "\r\n"), " Its CRLF line endings were kept.")
    } else {
        (content.to_owned(), "")
    };
    match format.encode(&content) {
        Ok(bytes) if format.encoding != Encoding::Unknown || content.is_ascii() => (bytes, note),
        _ => (content.into_bytes(), " It was in another encoding, and is now UTF-8."),
    }
}
