//! What one instance may use. No caller can leave any of these out.

use std::time::Duration;

use wasmtime::{ResourceLimiter, Result, bail};

/// Protects the host's memory. It is the sum over all of an instance's memories and tables.
const MEMORY_BYTES: usize = 256 << 20;
/// Each memory reserves gigabytes of address space, however little of it is used.
const MEMORIES: usize = 16;
/// Protects the host's stack.
pub const STACK_BYTES: usize = 512 << 10;
/// Ends a guest that computes for ever. Time in the host does not count.
pub const COMPUTE_TIME: Duration = Duration::from_secs(10);
/// Ends a guest that keeps the host busy for ever. Waiting for its commands does not count.
pub const WALL_TIME: Duration = Duration::from_secs(120);
/// Protects the host from a guest that hands over the same bytes many times in one value.
pub const TRANSFER_BYTES: usize = 32 << 20;
/// Protects the host's memory from handles, which the guest's own memory does not bound.
pub const HANDLES: usize = 1000;
/// Protects the machine from a plugin that starts commands without end.
pub const PROCESSES: usize = 8;
/// Protects the host's memory, in which each request's body is held whole. More wait their turn.
pub const REQUESTS_AT_ONCE: usize = 8;
/// These bound what the host holds for one handle of WASI's, or makes in one call.
pub const WASI_BUFFER_BYTES: usize = 64 << 10;
pub const RANDOM_BYTES: u64 = 1 << 20;
/// Protects the screen: so many updates at once, and then one for each pause.
pub const PROGRESS_BURST: u32 = 20;
pub const PROGRESS_PAUSE: Duration = Duration::from_millis(100);
/// Protects the log from a chatty plugin.
pub const LOG_BYTES: usize = 64 << 10;
/// Protects the store from one result. The model gets less.
pub const RESULT_BYTES: usize = 8 << 20;
/// Protects the model's context from a nudge rule.
pub const EVIDENCE_BYTES: usize = 4 << 10;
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
