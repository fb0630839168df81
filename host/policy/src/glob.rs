//! Globs that are certain to compile. The library finds out only when one is first matched, and then panics.

use globset::{Glob, GlobBuilder};

const MAX_BYTES: usize = 8 << 10;
/// Each group is a level of the regular expression that it becomes, if it is within another.
const MAX_GROUPS: usize = 32;

/// `is_of_paths` keeps `*` and `?` from matching a slash.
pub fn glob(text: &str, is_of_paths: bool) -> Result<Glob, String> {
    let (mut groups, mut is_escaped) = (0, false);
    for byte in text.bytes() {
        groups += usize::from(byte == b'{' && !is_escaped);
        is_escaped = byte == b'\\' && !is_escaped;
    }
    if text.len() > MAX_BYTES || groups > MAX_GROUPS {
        return Err(format!("a glob has at most {} KiB and {MAX_GROUPS} pairs of braces; split it", MAX_BYTES >> 10));
    }
    GlobBuilder::new(text).literal_separator(is_of_paths).build().map_err(|error| error.kind().to_string())
}
