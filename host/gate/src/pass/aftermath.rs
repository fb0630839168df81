//! What a call ran into, and its end.

use std::sync::{Arc, Mutex};

use reeve_types::{Denial, Observed, RanCommand};

use super::Pass;
use crate::process::Breach;
use crate::{Error, ErrorKind, lock};

/// A plugin that keeps asking must not fill the host's memory or the user's screen.
const MAX_DENIALS: usize = 16;

/// What a call's commands and requests ran into while they were under way.
#[derive(Default)]
pub(crate) struct Aftermath {
    pub breaches: Vec<Breach>,
    pub denials: Vec<Denial>,
    pub commands: Vec<RanCommand>,
    /// `wasi:http` has no room for the reason of a refusal, and some languages drop that of a failure.
    failures: Vec<Error>,
}

impl Aftermath {
    pub fn note_failure(&mut self, error: &Error) {
        if self.failures.len() < MAX_DENIALS && self.failures.iter().all(|known| known.message != error.message) {
            self.failures.push(Error::new(error.kind, &error.message));
        }
    }
}

pub(crate) type SharedAftermath = Arc<Mutex<Aftermath>>;

impl Pass {
    /// Ends the call, whose processes must be gone. Also gives what the model must be told
    /// whatever the tool says. A failed call showed it an error, and not the files that it read.
    pub fn finish(mut self, succeeded: bool) -> (Observed, Vec<String>) {
        let Aftermath { breaches, denials, commands, failures } = std::mem::take(&mut *lock(&self.aftermath));
        self.observed.commands.extend(commands);
        denials.into_iter().for_each(|denial| self.note_denial(denial));
        let mut notes: Vec<String> = breaches.into_iter().map(|breach| self.report_breach(breach)).collect();
        let is_news = |failure: &Error| !succeeded || failure.kind == ErrorKind::Denied;
        notes.extend(failures.into_iter().filter(is_news).map(|failure| failure.message));
        // What it wrote counts at once, so that the next edit of the same reply can build on it.
        self.gate.remember(&self.observed.seen);
        for (path, digest) in self.reads.into_iter().filter(|_| succeeded) {
            self.observed.seen.entry(path.to_string_lossy().into()).or_insert(Some(digest));
        }
        lock(&self.gate.unsent).extend(self.observed.seen.clone());
        (self.observed, notes)
    }

    pub(super) fn note_denial(&mut self, denial: Denial) {
        if self.observed.denials.len() < MAX_DENIALS && !self.observed.denials.contains(&denial) {
            self.observed.denials.push(denial);
        }
    }
}
