//! The time, which this target's standard library lacks.

use std::time::Duration;

#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
mod bindings {
    wit_bindgen::generate!({
        path: "../../../wit",
        inline: "package reeve:web-fetch; world clock { import wasi:clocks/wall-clock@0.2.12; }",
        generate_all,
    });
}

/// Since the Unix epoch.
#[cfg(target_family = "wasm")]
pub fn now() -> Duration {
    let time = bindings::wasi::clocks::wall_clock::now();
    Duration::new(time.seconds, time.nanoseconds)
}

#[cfg(not(target_family = "wasm"))]
pub fn now() -> Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// When a conversion must stop with what it has, before the host stops the whole call.
#[derive(Clone, Copy)]
pub struct Deadline(Duration);

impl Deadline {
    pub fn after(time: Duration) -> Self {
        Self(now() + time)
    }

    /// An equal part of what is left, for each of so many jobs.
    pub fn share(self, jobs: usize) -> Self {
        Self::after(self.0.saturating_sub(now()) / jobs.max(1) as u32)
    }

    pub fn has_passed(self) -> bool {
        now() >= self.0
    }

    #[cfg(test)]
    pub fn distant() -> Self {
        Self::after(Duration::from_secs(3600))
    }
}
