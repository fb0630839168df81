//! What the file tools share.

pub mod closest;
pub mod encoding;
pub mod names;
pub mod style;

/// A file is held several times over while it is decoded, and must fit the memory limit.
pub const MAX_WHOLE_FILE_BYTES: u32 = 16 << 20;

/// `1 line`, `2 lines`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        many if noun.ends_with("ch") => format!("{many} {noun}es"),
        many => format!("{many} {noun}s"),
    }
}
