//! Matching as though every line ended in LF, while leaving the real endings alone.

use std::ops::Range;

pub fn to_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// A text with LF endings that knows its way back to the original.
pub struct LfView {
    pub text: String,
    /// Where in `text` the newlines are that had a CR before them.
    shortened: Vec<usize>,
}

impl LfView {
    pub fn new(original: &str) -> Self {
        let shortened = original.match_indices("\r\n").enumerate().map(|(earlier, (at, _))| at - earlier).collect();
        Self { text: to_lf(original), shortened }
    }

    pub fn original_range(&self, range: Range<usize>) -> Range<usize> {
        let original = |at: usize| at + self.shortened.partition_point(|&newline| newline < at);
        original(range.start)..original(range.end)
    }

    /// Whether the line at `at` ends in CRLF. A last line without an ending follows the one before.
    pub fn is_crlf_at(&self, at: usize) -> bool {
        if self.shortened.is_empty() {
            return false;
        }
        let newline = self.text[at..].find('\n').map(|ahead| at + ahead).or_else(|| self.text.rfind('\n'));
        newline.is_some_and(|newline| self.shortened.binary_search(&newline).is_ok())
    }
}
