//! Tells a reply that is coming from a connection that is only kept alive, in any wire format.

use std::time::{Duration, Instant};

/// Many keep-alives' worth.
const MAX_KEEP_ALIVE_BYTES: usize = 4 << 10;

/// Keep-alives differ only in a count or a time, and several may come together. So a chunk is news
/// if it has other characters than the one before, digits aside.
pub struct Pulse {
    characters: u128,
    last_news: Instant,
}

impl Pulse {
    pub fn start() -> Self {
        Self { characters: 0, last_news: Instant::now() }
    }

    pub fn note(&mut self, chunk: &[u8]) {
        let characters = (chunk.len() <= MAX_KEEP_ALIVE_BYTES)
            .then(|| chunk.iter().filter(|byte| !byte.is_ascii_digit()).fold(0, |set, byte| set | (1 << (byte % 128))));
        if characters != Some(self.characters) {
            *self = Self { characters: characters.unwrap_or_default(), last_news: Instant::now() };
        }
    }

    pub fn without_news(&self) -> Duration {
        self.last_news.elapsed()
    }
}
