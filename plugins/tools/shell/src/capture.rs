//! The start and end of a command's output, in bounded memory.

/// The host stores what is kept here, and gives the model a part.
const HEAD_BYTES: usize = 1 << 20;
/// The larger share, since failures and summaries come last.
const TAIL_BYTES: usize = 3 << 20;

#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: Vec<u8>,
    total: u64,
}

impl Capture {
    pub fn push(&mut self, mut bytes: Vec<u8>) {
        self.total += bytes.len() as u64;
        let room = (HEAD_BYTES - self.head.len()).min(bytes.len());
        self.head.extend(bytes.drain(..room));
        self.tail.extend(bytes);
        // Trimming only now and then keeps the copying in proportion to the output.
        if self.tail.len() > 3 * TAIL_BYTES {
            self.tail.drain(..self.tail.len() - TAIL_BYTES);
        }
    }

    /// Valid UTF-8 that is empty or ends in a newline.
    pub fn into_text(self) -> String {
        let text = if self.total <= (HEAD_BYTES + TAIL_BYTES) as u64 {
            readable(&[self.head, self.tail].concat())
        } else {
            let is_continuation = |byte: &&u8| **byte & 0xc0 == 0x80;
            let last_character = self.head.iter().rev().take(3).take_while(is_continuation).count() + 1;
            let head = &self.head[..HEAD_BYTES - last_character];
            let tail = &self.tail[self.tail.len() - TAIL_BYTES..];
            let tail = &tail[tail.iter().take(3).take_while(is_continuation).count()..];
            let omitted = self.total - (head.len() + tail.len()) as u64;
            format!(
                "{}\n[… {omitted} bytes omitted. To see them, pipe the command to grep, head or sed …]\n{}",
                readable(head),
                readable(tail)
            )
        };
        with_newline(text)
    }
}

pub fn with_newline(mut text: String) -> String {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

/// Some model servers reject a NUL even when it is escaped.
fn readable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace('\0', "\u{fffd}")
}
