//! What one instance may use. No caller can leave any of these out.

use std::time::{Duration, Instant};

use wasmtime::{ResourceLimiter, Result, bail};

/// Protects the host's memory. It is the sum over all of an instance's memories and tables.
const MEMORY_BYTES: usize = 256 << 20;
/// Each memory reserves gigabytes of address space, however little of it is used.
const MEMORIES: usize = 16;
/// Protects the host's stack.
pub const STACK_BYTES: usize = 512 << 10;
/// Ends a guest that computes for ever. Time in the host does not count.
const COMPUTE_TIME: Duration = Duration::from_secs(10);
/// Ends a guest that keeps the host busy for ever. Waiting for its commands does not count.
const WALL_TIME: Duration = Duration::from_secs(120);
/// Protects the host from a guest that hands over the same bytes many times in one value.
pub const TRANSFER_BYTES: usize = 32 << 20;
/// Protects the host's memory from handles, which the guest's own memory does not bound.
pub const HANDLES: usize = 1000;
/// Protects the machine from a plugin that starts commands without end.
pub const PROCESSES: usize = 8;
/// Protects the log from a chatty plugin.
pub const LOG_BYTES: usize = 64 << 10;
/// Protects the model's context from one result.
pub const RESULT_BYTES: usize = 128 << 10;
/// Protects the host, which decodes each.
pub const RESULT_IMAGES: usize = 20;
pub const TITLE_CHARACTERS: usize = 200;
/// Protects the host from a decoder that makes much out of little.
pub const REPLY_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Memory {
    used: usize,
}

impl Memory {
    /// A trap, and not a failed allocation, so that the cause can be named.
    fn grow(&mut self, bytes: usize) -> Result<bool> {
        self.used = self.used.saturating_add(bytes);
        if self.used > MEMORY_BYTES {
            bail!("it went over its memory limit of {} MiB", MEMORY_BYTES >> 20);
        }
        Ok(true)
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.grow(desired.saturating_sub(current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.grow(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }

    fn memories(&self) -> usize {
        MEMORIES
    }
}

/// Where the time of one call has gone.
pub struct Clock {
    started: Instant,
    pub in_host: Duration,
    pub waiting: Duration,
}

impl Clock {
    pub fn start() -> Self {
        Self { started: Instant::now(), in_host: Duration::ZERO, waiting: Duration::ZERO }
    }

    pub fn check(&self) -> Result<()> {
        let wall = self.started.elapsed().saturating_sub(self.waiting);
        if wall > WALL_TIME {
            bail!("it went over its time limit of {} seconds", WALL_TIME.as_secs());
        }
        if wall.saturating_sub(self.in_host) > COMPUTE_TIME {
            bail!("it went over its time limit of {} seconds of computing", COMPUTE_TIME.as_secs());
        }
        Ok(())
    }
}
