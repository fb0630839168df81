//! Commands in the background.

mod calls;
mod lookout;
mod task;
mod unread;

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};

use reeve_policy::{Capability, Grant};
use reeve_types::Denial;
use tokio::sync::watch;

pub use self::calls::Wait;
use self::task::Task;
pub use self::task::TaskState;
pub(crate) use self::unread::{Unread, whole_characters};
use crate::{Gate, lock};

#[derive(Default)]
pub(crate) struct Tasks {
    all: Mutex<Vec<Arc<Task>>>,
    last_id: AtomicU32,
    changes: watch::Sender<()>,
}

/// What a task has done that the model has not heard of.
pub struct TaskNews {
    pub task: TaskState,
    /// Empty unless a tool reads it.
    pub output: String,
    pub matches: Vec<String>,
    /// What the sandbox kept it from, and whether it might be let run outside.
    pub blocked: Option<(Vec<String>, bool)>,
    pub denials: Vec<Denial>,
}

impl Task {
    fn has_news(&self) -> bool {
        let progress = lock(&self.progress);
        progress.lookout.has_found() || (progress.end.is_some() && !progress.is_end_told)
    }

    fn take_news(&self, with_output: bool) -> TaskNews {
        // It may end between these two lines, which is then the next news.
        let task = self.state();
        let mut progress = lock(&self.progress);
        let has_ended = task.exit.is_some();
        progress.is_end_told = has_ended;
        let output = if with_output { progress.unread.take(has_ended) } else { String::new() };
        let (blocked, denials) = (progress.blocked.clone(), std::mem::take(&mut progress.denials));
        TaskNews {
            task,
            output: reeve_types::text::as_shown(&output),
            matches: progress.lookout.take(),
            blocked,
            denials,
        }
    }
}

impl Gate {
    /// Of every plugin.
    pub fn tasks(&self) -> Vec<TaskState> {
        self.all_tasks().iter().map(|task| task.state()).collect()
    }

    /// Changes whenever a task starts, prints or ends.
    pub fn task_changes(&self) -> watch::Receiver<()> {
        self.tasks.changes.subscribe()
    }

    pub fn has_task_news(&self) -> bool {
        self.all_tasks().iter().any(|task| task.has_news())
    }

    pub fn take_task_news(&self) -> Vec<TaskNews> {
        self.all_tasks().iter().filter(|task| task.has_news()).map(|task| task.take_news(false)).collect()
    }

    /// One, or all. Gives how many were running. Each holds the gate, which cannot close before this.
    pub fn stop_tasks(&self, id: Option<u32>) -> usize {
        let mut tasks = self.all_tasks();
        tasks.retain(|task| task.is_running() && id.is_none_or(|id| id == task.id));
        tasks.iter().for_each(|task| task.end_now());
        tasks.len()
    }

    /// A task keeps the sandbox that it was given, so it ends once its plugin has less than it had then.
    /// `grants` has each plugin that is loaded, by its name.
    pub fn stop_revoked_tasks(&self, grants: &[(&str, &Grant)]) {
        for task in self.all_tasks().iter().filter(|task| task.is_running()) {
            if !grants.iter().any(|(plugin, now)| *plugin == task.owner && has_all_of(now, &task.holder.grant)) {
                task.end_now();
                let (id, owner) = (task.id, &task.owner);
                self.auditor
                    .warn(format!("task {id} has been stopped, as the plugin {owner} had more access when it began"));
            }
        }
    }

    fn all_tasks(&self) -> Vec<Arc<Task>> {
        lock(&self.tasks.all).clone()
    }
}

fn has_all_of(now: &Grant, before: &Grant) -> bool {
    let is_kept = |had: &Capability| now.capabilities.iter().any(|held| held == had || held.includes(had));
    now.is_enabled
        && before.capabilities.iter().all(is_kept)
        && now.except.iter().all(|taken| before.except.contains(taken))
}
