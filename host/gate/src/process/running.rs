//! A command that has started.

use std::time::Duration;

use reeve_broker::process::{Child, Output};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::sweep::Sweep;
use crate::pass::Journalled;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Code(i32),
    TimedOut,
    Killed,
    Interrupted,
}

pub enum ProcessEvent {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Exited(Exit),
}

/// A running command. Dropping it kills the command.
pub struct Process {
    child: Child,
    deadline: Instant,
    cancel: CancellationToken,
    /// Why it was killed.
    stopped: Option<Exit>,
    /// What remains to be done when it ends.
    unfinished: Option<(Journalled, Sweep)>,
}

impl Process {
    pub(super) fn new(
        child: Child,
        timeout: Duration,
        cancel: CancellationToken,
        journalled: Journalled,
        sweep: Sweep,
    ) -> Self {
        Self { child, deadline: Instant::now() + timeout, cancel, stopped: None, unfinished: Some((journalled, sweep)) }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.child.write(bytes).map_err(|error| Error::invalid(format!("The command cannot take input: {error}.")))
    }

    pub fn close_stdin(&mut self) {
        self.child.close_stdin();
    }

    pub fn kill(&mut self) {
        self.stop(Exit::Killed);
    }

    /// Safe to cancel: nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> ProcessEvent {
        loop {
            let is_running = self.stopped.is_none() && !self.child.has_exited();
            tokio::select! {
                biased;
                () = self.cancel.cancelled(), if is_running => self.stop(Exit::Interrupted),
                () = sleep_until(self.deadline), if is_running => self.stop(Exit::TimedOut),
                output = self.child.next() => return match output {
                    Output::Stdout(bytes) => ProcessEvent::Stdout(bytes),
                    Output::Stderr(bytes) => ProcessEvent::Stderr(bytes),
                    Output::Exited(code) => ProcessEvent::Exited(self.conclude(Exit::Code(code))),
                },
            }
        }
    }

    fn stop(&mut self, reason: Exit) {
        if !self.child.has_exited() {
            self.child.kill();
            self.stopped.get_or_insert(reason);
        }
    }

    fn conclude(&mut self, otherwise: Exit) -> Exit {
        let exit = self.stopped.unwrap_or(otherwise);
        if let Some((journalled, sweep)) = self.unfinished.take() {
            sweep.run();
            journalled.conclude(match exit {
                Exit::Code(code) => format!("exit {code}"),
                Exit::TimedOut => "timed out".into(),
                Exit::Killed => "killed".into(),
                Exit::Interrupted => "interrupted".into(),
            });
        }
        exit
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        self.conclude(Exit::Killed);
    }
}
