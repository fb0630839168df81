//! A command's output until somebody takes it, in bounded memory.

use std::collections::VecDeque;

const HEAD_BYTES: usize = 256 << 10;
/// The larger share, since failures and summaries come last.
const TAIL_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Unread {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    omitted: u64,
}

impl Unread {
    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at((HEAD_BYTES - self.head.len()).min(bytes.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.tail.drain(..excess);
        self.omitted += excess as u64;
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mark =
            if self.omitted > 0 { format!("\n[… {} bytes omitted …]\n", self.omitted) } else { String::new() };
        let (first, second) = self.tail.as_slices();
        [&self.head, mark.as_bytes(), first, second].concat()
    }

    /// Unless it `is_all`, a character whose end is still to come stays.
    pub fn take(&mut self, is_all: bool) -> String {
        let mut bytes = std::mem::take(self).bytes();
        if !is_all {
            self.head = bytes.split_off(whole_characters(&bytes));
        }
        String::from_utf8_lossy(&bytes).into()
    }
}

/// A read may end within a character.
pub fn whole_characters(bytes: &[u8]) -> usize {
    let end = &bytes[bytes.len().saturating_sub(3)..];
    let broken = end.utf8_chunks().last().map(|chunk| chunk.invalid()).unwrap_or_default();
    let is_unfinished = std::str::from_utf8(broken).is_err_and(|error| error.error_len().is_none());
    bytes.len() - if is_unfinished { broken.len() } else { 0 }
}
