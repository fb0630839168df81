//! `file_write`.

use file_common::style::in_the_style_of;
use file_common::{MAX_WHOLE_FILE_BYTES, count};
use reeve_plugin::files::{self, Action, ErrorKind, Expect};
use reeve_plugin::{Arguments, Output, Result};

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
