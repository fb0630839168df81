//! What a project tells the model about itself.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use reeve_types::text;

pub const RULES_FILE: &str = "AGENTS.md";
/// Every request carries the rules, so they must leave room for the work.
pub const MAX_RULES_BYTES: usize = 64 << 10;

pub struct Rules {
    pub text: String,
    /// The file is longer than [`MAX_RULES_BYTES`], and this is its start.
    pub is_cut: bool,
}

/// Reads the workspace's rules, if it has any. The file may be a link, so `may_read` is asked
/// about the place that it leads to.
pub fn project_rules(workspace: &Path, may_read: impl Fn(&Path) -> bool) -> io::Result<Option<Rules>> {
    let path = match workspace.join(RULES_FILE).canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        result => result?,
    };
    if !may_read(&path) {
        return Err(io::Error::other("it is, or links to, a file that tools may not read"));
    }
    if !path.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    // UTF-16 takes two bytes for each of ASCII's, and one more character shows that there is a cut.
    File::open(path)?.take(2 * MAX_RULES_BYTES as u64 + 8).read_to_end(&mut bytes)?;
    let whole = text::decode(&bytes);
    let kept = &whole[..whole.floor_char_boundary(MAX_RULES_BYTES)];
    let rules = Rules { text: text::with_lf(kept).trim().into(), is_cut: kept.len() < whole.len() };
    Ok((!rules.text.is_empty()).then_some(rules))
}
