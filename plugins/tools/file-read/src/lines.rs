//! The lines of a file, in bounded memory however long the file or a line is.

use file_common::{MAX_WHOLE_FILE_BYTES, encoding};
use reeve_plugin::Result;
use reeve_plugin::files::{self, Chunk};

pub const CHUNK_BYTES: u32 = 256 << 10;

pub struct Lines<'a> {
    path: &'a str,
    buffer: Vec<u8>,
    position: usize,
    /// The part of the file that has not been fetched.
    unread: std::ops::Range<u64>,
}

impl<'a> Lines<'a> {
    /// Starts from a file's first chunk. `None` if the file is binary.
    pub fn new(path: &'a str, first: Chunk) -> Result<Option<Self>> {
        if encoding::is_utf16(&first.bytes) {
            let decoded = encoding::decode(&files::read_all(path, MAX_WHOLE_FILE_BYTES)?.bytes);
            return Ok(decoded.map(|(text, _)| Self { path, buffer: text.into_bytes(), position: 0, unread: 0..0 }));
        }
        if encoding::is_binary(&first.bytes) {
            return Ok(None);
        }
        let position = if first.bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let unread = first.bytes.len() as u64..first.size;
        Ok(Some(Self { path, buffer: first.bytes, position, unread }))
    }

    /// Passes over `count` lines, and says how many there were.
    pub fn skip(&mut self, count: u64) -> Result<u64> {
        let mut skipped = 0;
        while skipped < count && self.next(0, 0, &mut Vec::new())?.is_some() {
            skipped += 1;
        }
        Ok(skipped)
    }

    /// Puts up to `room` bytes of the next line, from byte `start`, in `kept`. Gives the length of
    /// the whole line without its ending.
    pub fn next(&mut self, start: u64, room: usize, kept: &mut Vec<u8>) -> Result<Option<u64>> {
        kept.clear();
        let (mut length, mut last_byte, mut is_ended) = (0, None, false);
        while !is_ended && self.fill()? {
            let available = &self.buffer[self.position..];
            let newline = available.iter().position(|&byte| byte == b'\n');
            let piece = &available[..newline.unwrap_or(available.len())];
            let wanted = &piece[start.saturating_sub(length).min(piece.len() as u64) as usize..];
            kept.extend_from_slice(&wanted[..wanted.len().min(room - kept.len())]);
            length += piece.len() as u64;
            last_byte = piece.last().copied().or(last_byte);
            is_ended = newline.is_some();
            self.position += piece.len() + usize::from(is_ended);
        }
        if is_ended && last_byte == Some(b'\r') {
            length -= 1;
            kept.truncate(length.saturating_sub(start).min(room as u64) as usize);
        }
        Ok((is_ended || length > 0).then_some(length))
    }

    /// Makes sure that the buffer has something left, unless the file has ended.
    fn fill(&mut self) -> Result<bool> {
        if self.position == self.buffer.len() && !self.unread.is_empty() {
            self.buffer = files::read(self.path, self.unread.start, CHUNK_BYTES)?.bytes;
            self.unread.start += self.buffer.len() as u64;
            self.position = 0;
        }
        Ok(self.position < self.buffer.len())
    }
}
