//! Files, within the tool's `read:` and `write:` capabilities.
//!
//! ```no_run
//! use reeve_plugin::files;
//!
//! # fn example() -> reeve_plugin::Result<()> {
//! let notes = files::read_text("notes.md")?;
//! files::write("out/notes.md", notes.to_uppercase())?;
//! # Ok(())
//! # }
//! ```

pub use crate::bindings::tool::reeve::plugin::files::{
    Action, Change, Chunk, Entry, Error, ErrorKind, Expect, FileMatches, Kind, Line, Listing, Matches, Query,
    Selection, Splice, apply, list, may_read, peek, read, search, stat, walk,
};

/// With room to work on it within an instance's memory.
const MAX_TEXT_BYTES: u32 = 32 << 20;

/// Reads a whole file of up to 32 MiB as UTF-8, without any byte order mark. Other bytes are replaced.
pub fn read_text(path: &str) -> Result<String, Error> {
    let bytes = read_all(path, MAX_TEXT_BYTES)?.bytes;
    Ok(String::from_utf8_lossy(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes)).into())
}

/// Sets a file's whole content, creating it and its folders if need be. [`apply`] makes several changes as one.
pub fn write(path: &str, content: impl Into<Vec<u8>>) -> Result<(), Error> {
    apply(&[Change { path: path.into(), expect: Expect::Anything, action: Action::Write(content.into()) }])
}

/// Reads a whole file, provided that it is no longer than `limit` bytes.
pub fn read_all(path: &str, limit: u32) -> Result<Chunk, Error> {
    let mut whole = read(path, 0, limit)?;
    if whole.size > u64::from(limit) {
        return Err(Error {
            kind: ErrorKind::Invalid,
            message: format!("{path} has {} bytes, and this tool takes {limit} at most.", whole.size),
        });
    }
    while (whole.bytes.len() as u64) < whole.size {
        let have = whole.bytes.len() as u64;
        let more = read(path, have, (whole.size - have) as u32)?;
        if more.bytes.is_empty() {
            break;
        }
        whole.bytes.extend(more.bytes);
    }
    Ok(whole)
}
