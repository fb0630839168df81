//! What a session's commands share.

use std::collections::{HashMap, VecDeque, hash_map};
use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use reeve_broker::files::{Root, Scanner};
use reeve_broker::process::Leftovers;
use reeve_broker::scratch::Scratch;
use reeve_config::Variables;
use tokio_util::sync::CancellationToken;

use super::enclosure::Choosing;
use super::environment::Environment;
use super::machine::Machine;
use super::network::Loopback;
use super::sweep::{Breach, SharedSweep, Sweep};
use crate::lock;

/// Bounds what a long session leaves running. The oldest is stopped.
const MAX_LINGERING: usize = 16;

/// What must outlive the gate, to sweep up after its last process.
pub struct Disk {
    pub root: Arc<Root>,
    /// One for each set of globs that has been looked for.
    pub scanners: Mutex<HashMap<String, Scanner>>,
}

/// What a command left running, and what must be watched for as long as it runs.
struct Lingering {
    leftovers: Option<Leftovers>,
    sweep: Option<SharedSweep>,
}

pub struct Commands {
    pub(super) disk: Arc<Disk>,
    pub(crate) enclosure: Choosing,
    pub(super) variables: Variables,
    /// The git folders elsewhere that the folders of the work belonged to when the session began.
    pub(super) repositories: Vec<(PathBuf, PathBuf)>,
    pub(super) has_told_of_gap: AtomicBool,
    /// Cancelled, and replaced, when the user takes access away. It stops the commands that began before.
    pub(super) era: Mutex<CancellationToken>,
    workspace: PathBuf,
    machine: OnceLock<Machine>,
    lingering: Mutex<VecDeque<Lingering>>,
    /// Those of the tasks that run.
    task_sweeps: Mutex<Vec<Weak<Mutex<Sweep>>>>,
    /// By plugin and tool. A shared one would let plugins pass data round their capabilities.
    pub(super) environments: Mutex<HashMap<(String, String), Environment>>,
    /// The same, and by whether commands can act.
    pub(super) loopbacks: Mutex<HashMap<(String, String, bool), Arc<Loopback>>>,
    /// Each plugin's own.
    temporary: Mutex<HashMap<String, Scratch>>,
}

impl Commands {
    pub fn new(
        root: Arc<Root>,
        workspace: PathBuf,
        enclosure: Choosing,
        variables: Variables,
        repositories: Vec<(PathBuf, PathBuf)>,
    ) -> Self {
        let (has_told_of_gap, era, machine, lingering, environments, loopbacks, temporary) = Default::default();
        let disk = Arc::new(Disk { root, scanners: Mutex::default() });
        Self {
            disk,
            enclosure,
            variables,
            repositories,
            has_told_of_gap,
            era,
            workspace,
            machine,
            lingering,
            task_sweeps: Mutex::default(),
            environments,
            loopbacks,
            temporary,
        }
    }

    pub(super) fn machine(&self) -> &Machine {
        self.machine.get_or_init(|| Machine::survey(&self.workspace))
    }

    pub(super) fn temporary_folder(&self, plugin: &str) -> io::Result<PathBuf> {
        let mut folders = lock(&self.temporary);
        let folder = match folders.entry(plugin.into()) {
            hash_map::Entry::Occupied(folder) => folder.into_mut(),
            hash_map::Entry::Vacant(slot) => slot.insert(Scratch::new()?),
        };
        Ok(folder.path().into())
    }

    pub(crate) fn remove_temporary_folders(&self) {
        lock(&self.temporary).clear();
    }

    pub(super) fn keep(&self, leftovers: Leftovers, sweep: Option<SharedSweep>) {
        let mut lingering = lock(&self.lingering);
        lingering.push_front(Lingering { leftovers: Some(leftovers), sweep });
        lingering.iter_mut().skip(MAX_LINGERING).for_each(|oldest| oldest.leftovers = None);
    }

    /// A task must not plant something for the commands that run beside it.
    pub(super) fn sweep_with_others(&self, sweep: &SharedSweep) {
        lock(&self.task_sweeps).push(Arc::downgrade(sweep));
    }

    fn task_sweeps(&self) -> Vec<SharedSweep> {
        let mut sweeps = lock(&self.task_sweeps);
        sweeps.retain(|sweep| sweep.strong_count() > 0);
        sweeps.iter().filter_map(Weak::upgrade).collect()
    }

    /// Takes back what tasks and lingering processes have written although they may not.
    pub(crate) fn sweep_lingering(&self) -> Vec<Breach> {
        let mut breaches: Vec<Breach> = self.task_sweeps().iter().flat_map(|sweep| lock(sweep).run()).collect();
        lock(&self.lingering).retain(|Lingering { leftovers, sweep }| {
            let is_running = leftovers.as_ref().is_some_and(Leftovers::are_running);
            breaches.extend(sweep.iter().flat_map(|sweep| lock(sweep).run()));
            is_running
        });
        breaches
    }

    /// What a command outside the sandbox has changed is not theirs to answer for.
    pub(crate) fn accept_changes(&self) {
        let lingering: Vec<SharedSweep> = lock(&self.lingering).iter().filter_map(|left| left.sweep.clone()).collect();
        lingering.iter().chain(&self.task_sweeps()).for_each(|sweep| lock(sweep).start_afresh());
    }

    pub(crate) fn stop_running(&self) {
        std::mem::take(&mut *lock(&self.era)).cancel();
    }

    pub(crate) fn has_lingering(&self) -> bool {
        lock(&self.lingering).iter().filter_map(|lingering| lingering.leftovers.as_ref()).any(Leftovers::are_running)
    }

    /// Stops all that lingers.
    pub(crate) fn close(&self) -> Vec<Breach> {
        lock(&self.lingering).iter_mut().for_each(|lingering| lingering.leftovers = None);
        self.sweep_lingering()
    }
}
