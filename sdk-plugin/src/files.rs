//! Files, within the tool's `read:` and `write:` capabilities.

pub use crate::bindings::tool::reeve::plugin::files::{
    Action, Change, Chunk, Entry, Error, ErrorKind, Expect, FileMatches, Kind, Line, Listing, Matches, Query,
    Selection, Splice, apply, list, read, search, stat, walk,
};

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
