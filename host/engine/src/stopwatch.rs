//! Timing what goes into the log.

use std::time::Instant;

use reeve_types::Timing;

/// The wall clock gives the start, and one that cannot be set gives the duration.
#[derive(Clone, Copy)]
pub struct Stopwatch {
    start_ms: i64,
    started: Instant,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { start_ms: jiff::Timestamp::now().as_millisecond(), started: Instant::now() }
    }

    pub fn timing(&self) -> Timing {
        let duration_ms = self.started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        Timing { start_ms: self.start_ms, duration_ms, first_token_ms: None }
    }
}
