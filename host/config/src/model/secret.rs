//! A key, which cannot be printed by accident.

use std::fmt;

/// A shorter key is a placeholder such as `ollama`, and hunting for it would mangle other text.
const MIN_REAL_KEY_BYTES: usize = 8;
/// A shorter key, such as `lm-studio`, could be part of a path by chance.
const MIN_UNMISTAKABLE_KEY_BYTES: usize = 16;
/// Parts of the stand-ins that manuals give, which a model may well write itself.
const PLACEHOLDERS: [&str; 9] =
    ["token-abc123", "changeme", "dummy", "example", "no-key", "not-needed", "placeholder", "xxxxxx", "your-"];

#[derive(Clone, PartialEq)]
pub struct Secret(pub(super) String);

impl Secret {
    /// What is shown in its place.
    pub const MASK: &str = "[key]";

    /// `None` if it has a character that no header can carry.
    pub fn new(text: String) -> Option<Self> {
        text.bytes().all(|byte| (b' '..=b'~').contains(&byte)).then_some(Self(text))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Whether it is worth removing from an error.
    pub fn could_be_real(&self) -> bool {
        self.0.len() >= MIN_REAL_KEY_BYTES
    }

    /// Whether it can be removed from any text, without fear that it is a word such as `anything`.
    pub fn is_distinctive(&self) -> bool {
        let plain = self.0.to_ascii_lowercase().replace('_', "-");
        let is_mixed = plain.contains(|letter: char| letter.is_ascii_digit()) && plain.contains(char::is_alphabetic);
        // A long random key could hold one by chance.
        let is_placeholder =
            plain.len() < 2 * MIN_UNMISTAKABLE_KEY_BYTES && PLACEHOLDERS.iter().any(|part| plain.contains(part));
        (plain.len() >= MIN_UNMISTAKABLE_KEY_BYTES || (self.could_be_real() && is_mixed)) && !is_placeholder
    }

    pub(crate) fn is_within(&self, value: &str) -> bool {
        match self.0.len() {
            ..MIN_REAL_KEY_BYTES => false,
            MIN_REAL_KEY_BYTES..MIN_UNMISTAKABLE_KEY_BYTES => value.split([' ', '=']).any(|word| word == self.0),
            _ => value.contains(&self.0),
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(Self::MASK)
    }
}
