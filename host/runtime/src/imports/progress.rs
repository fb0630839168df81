//! `reeve:plugin/progress`.

use std::time::Instant;

use reeve_types::{Report, Reporter, text};

use crate::bindings::reeve::plugin::progress::{Host, Update};
use crate::{State, limits};

pub struct Progress {
    reporter: Reporter,
    started: Instant,
    reported: u32,
}

impl Progress {
    pub fn new(reporter: Reporter) -> Self {
        Self { reporter, started: Instant::now(), reported: 0 }
    }

    fn is_due(&self) -> bool {
        self.started.elapsed() >= limits::PROGRESS_PAUSE * (self.reported + 1).saturating_sub(limits::PROGRESS_BURST)
    }
}

impl Host for State {
    fn report(&mut self, Update { message, fraction, .. }: Update) -> wasmtime::Result<()> {
        if let Some(progress) = self.progress.as_mut().filter(|progress| progress.is_due()) {
            progress.reported += 1;
            let fraction = fraction.filter(|fraction| !fraction.is_nan()).map(|fraction| fraction.clamp(0.0, 1.0));
            (progress.reporter)(Report::Progress(text::one_line(&message, limits::TITLE_CHARACTERS), fraction));
        }
        Ok(())
    }
}
