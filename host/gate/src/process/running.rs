//! A command that has started.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use reeve_broker::process::{Child, Output};
use reeve_types::RanCommand;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::echo::{self, Echo};
use super::explain::{Scene, Tail};
use super::network::Visit;
use super::sweep::SharedSweep;
use crate::pass::{Journalled, SharedAftermath};
use crate::subject::Subject;
use crate::{Error, Gate, Result, lock};

/// How often the timeout is looked at again while the user is being asked.
const RECHECK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Code(i32),
    TimedOut,
    Killed,
    Interrupted,
}

impl Exit {
    pub fn code(self) -> Option<i32> {
        if let Self::Code(code) = self { Some(code) } else { None }
    }
}

pub enum ProcessEvent {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    /// What the sandbox kept it from, in sentences, and whether it might be let run outside.
    Blocked(Vec<String>, bool),
    /// Some of what it started goes on.
    Lingering,
    Exited(Exit),
}

/// All that is known of a command before it starts.
pub(super) struct Watch {
    pub gate: Arc<Gate>,
    pub subject: Arc<Subject>,
    pub workdir: String,
    pub cancel: CancellationToken,
    pub era: CancellationToken,
    pub aftermath: SharedAftermath,
    pub timeout: Duration,
    pub may_linger: bool,
    pub is_unsandboxed: bool,
    /// It prints what files hold, which may read like complaints.
    pub only_looks: bool,
    pub may_leave: Box<dyn Fn() -> bool + Send + Sync>,
    pub sweep: Option<SharedSweep>,
    pub visit: Option<Arc<Visit>>,
    pub scene: Option<Scene>,
    pub echo: Option<Echo>,
}

/// A running command. Dropping it kills the command.
pub struct Process {
    running: Option<(Child, Journalled)>,
    watch: Watch,
    started: Instant,
    tail: Tail,
    /// Why it was killed.
    stopped: Option<Exit>,
    /// What is still to be told before its exit.
    last_events: VecDeque<ProcessEvent>,
}

impl Process {
    pub(super) fn new(child: Child, journalled: Journalled, watch: Watch) -> Self {
        let (tail, last_events) = Default::default();
        Self { running: Some((child, journalled)), watch, started: Instant::now(), tail, stopped: None, last_events }
    }

    /// Less any time for which the user was being asked.
    pub fn elapsed(&self) -> Duration {
        self.started.elapsed().saturating_sub(self.time_waited())
    }

    pub(crate) fn set_timeout(&mut self, timeout: Duration) {
        self.watch.timeout = timeout;
    }

    /// What was judged, and the folder that it runs in.
    pub(crate) fn origin(&self) -> (Arc<Subject>, String) {
        (self.watch.subject.clone(), self.watch.workdir.clone())
    }

    /// Lets it outlast its call and its turn.
    pub(crate) fn detach(&mut self) {
        self.watch.cancel = CancellationToken::new();
        self.watch.echo.take().into_iter().for_each(|mut echo| echo.flush());
        self.watch.sweep.iter().for_each(|sweep| self.watch.gate.commands.sweep_with_others(sweep));
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let (child, _) = self.running.as_mut().ok_or_else(|| Error::invalid("The command has ended."))?;
        child.write(bytes).map_err(|error| Error::invalid(format!("The command cannot take input: {error}.")))
    }

    pub fn close_stdin(&mut self) {
        self.running.iter_mut().for_each(|(child, _)| child.close_stdin());
    }

    pub fn kill(&mut self) {
        self.stop(Exit::Killed);
    }

    /// Safe to cancel: nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> ProcessEvent {
        loop {
            let deadline = self.deadline();
            let Some((child, _)) = &mut self.running else {
                return self
                    .last_events
                    .pop_front()
                    .unwrap_or(ProcessEvent::Exited(self.stopped.unwrap_or(Exit::Killed)));
            };
            let is_running = self.stopped.is_none() && !child.has_exited();
            tokio::select! {
                biased;
                () = self.watch.cancel.cancelled(), if is_running => self.stop(Exit::Interrupted),
                () = self.watch.era.cancelled(), if is_running => self.stop(Exit::Killed),
                () = sleep_until(deadline), if is_running => match self.deadline() <= Instant::now() {
                    true => self.stop(Exit::TimedOut),
                    false => tokio::time::sleep(RECHECK).await,
                },
                () = echo::until(self.watch.echo.as_ref().and_then(Echo::due)) => self.watch.echo.iter_mut().for_each(Echo::send),
                output = child.next() => match output {
                    Output::Stdout(bytes) => return ProcessEvent::Stdout(self.heard(bytes)),
                    Output::Stderr(bytes) => return ProcessEvent::Stderr(self.heard(bytes)),
                    Output::Exited(code) => self.conclude(Exit::Code(code)),
                },
            }
        }
    }

    fn deadline(&self) -> Instant {
        self.started + self.watch.timeout + self.time_waited()
    }

    fn time_waited(&self) -> Duration {
        self.watch.visit.as_ref().map_or(Duration::ZERO, |visit| visit.time_waited())
    }

    fn heard(&mut self, bytes: Vec<u8>) -> Vec<u8> {
        self.tail.push(&bytes);
        self.watch.echo.iter_mut().for_each(|echo| echo.push(&bytes));
        bytes
    }

    fn stop(&mut self, reason: Exit) {
        if let Some((child, _)) = self.running.as_ref().filter(|(child, _)| !child.has_exited()) {
            child.kill();
            self.stopped.get_or_insert(reason);
        }
    }

    fn conclude(&mut self, otherwise: Exit) {
        let Some((child, journalled)) = self.running.take() else { return };
        let (exit, watch) = (*self.stopped.get_or_insert(otherwise), &mut self.watch);
        if let Some(echo) = watch.echo.take() {
            echo.finish(exit.code());
        }
        watch.visit.iter().for_each(|visit| visit.over.cancel());
        // What does not linger is gone after this, and so cannot write behind the sweep.
        let leftovers = child
            .into_leftovers()
            .filter(|_| watch.may_linger && !watch.era.is_cancelled() && matches!(exit, Exit::Code(_)));
        let commands = &watch.gate.commands;
        if watch.is_unsandboxed {
            commands.accept_changes();
        }
        let own = watch.sweep.as_ref().map(|sweep| lock(sweep).run()).unwrap_or_default();
        let (others, mut aftermath) = (commands.sweep_lingering(), lock(&watch.aftermath));
        aftermath.breaches.extend(own.into_iter().chain(others));
        aftermath.commands.push(RanCommand { text: watch.subject.target(), exit_code: exit.code() });
        drop(aftermath);
        journalled.conclude(match exit {
            Exit::Code(code) => format!("exit {code}"),
            Exit::TimedOut => "timed out".into(),
            Exit::Killed => "killed".into(),
            Exit::Interrupted => "interrupted".into(),
        });

        let has_failed = !matches!(exit, Exit::Code(0));
        let mut blocked = watch.visit.as_ref().map(|visit| visit.refusals()).unwrap_or_default();
        // A refused host is no reason to leave the sandbox: the user has had their say on it.
        let refusals = blocked.len();
        if let Some(scene) = watch.scene.as_ref().filter(|_| has_failed || !watch.only_looks) {
            blocked.extend(scene.explain(&self.tail, &watch.gate.authority(), has_failed));
        }
        if !blocked.is_empty() {
            let may_leave = blocked.len() > refusals && (watch.may_leave)();
            self.last_events.push_back(ProcessEvent::Blocked(blocked, may_leave));
        }
        if let Some(leftovers) = leftovers {
            commands.keep(leftovers, watch.sweep.take());
            self.last_events.push_back(ProcessEvent::Lingering);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.conclude(Exit::Killed);
    }
}
