//! Commands in the background: how many run, and a word when one ends.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use reeve_engine::admin::{Controls, TaskExit, TaskState};
use reeve_types::text::one_line;
use tokio::task::AbortHandle;

use super::Chat;
use crate::cards::Output;
use crate::look::{DIM, PLAIN};
use crate::message::Post;
use crate::text::{Item, Wrap};
use crate::transcript::Kind;
use crate::words::t;

/// A task that prints without end is looked at no more often than this.
const PAUSE: Duration = Duration::from_millis(250);
const COMMAND_CHARACTERS: usize = 100;
const WATCHED_LINES: usize = 5;

/// Those of one session.
pub struct Tasks {
    pub running: usize,
    /// Whose end has had its note.
    noted: BTreeSet<u32>,
    /// Whose end a turn has seen, so that either a call's card tells of it or an event will.
    left_to_turn: BTreeSet<u32>,
    /// Taken back on drop, as the session stays locked for as long as the watcher has them.
    lent: Arc<Mutex<Option<Controls>>>,
    watcher: AbortHandle,
}

impl Tasks {
    /// Wakes the chat when a task starts or ends, and never for its output.
    pub fn watch(controls: &Controls, post: Post) -> Self {
        let (mut changes, lent) = (controls.task_changes(), Arc::new(Mutex::new(Some(controls.clone()))));
        let borrowed = lent.clone();
        let watching = async move {
            let mut known = Vec::new();
            while changes.changed().await.is_ok() {
                let tasks = borrowed.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map(Controls::tasks);
                let now: Vec<_> = tasks.iter().flatten().map(|task| (task.id, task.exit.is_some())).collect();
                if now == known {
                    tokio::time::sleep(PAUSE).await;
                } else {
                    known = now;
                    post.then(Chat::look_at_tasks);
                }
            }
        };
        let watcher = tokio::spawn(watching).abort_handle();
        Self { running: 0, noted: BTreeSet::new(), left_to_turn: BTreeSet::new(), lent, watcher }
    }
}

impl Drop for Tasks {
    fn drop(&mut self) {
        self.watcher.abort();
        self.lent.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

/// To be called from the turn as a call ends, since by the time that the chat hears of it more may have.
pub fn leave_ended_to_turn(controls: &Controls, post: &Post) {
    let tasks = controls.tasks();
    if !tasks.is_empty() {
        post.then(move |chat| {
            chat.tasks.left_to_turn.extend(tasks.iter().filter(|task| task.exit.is_some()).map(|task| task.id));
            chat.look_at_tasks();
        });
    }
}

pub fn task_label(command: &str) -> String {
    one_line(&command.trim().replace('\n', " ↵ "), COMMAND_CHARACTERS)
}

fn ending(id: u32, command: &str, exit: TaskExit) -> String {
    let command = task_label(command);
    match exit {
        TaskExit::Code(code) => t!("tasks.has_ended", id = id, code = code, command = command),
        TaskExit::TimedOut => t!("tasks.has_timed_out", id = id, command = command),
        TaskExit::Killed | TaskExit::Interrupted => t!("tasks.was_stopped", id = id, command = command),
    }
}

impl Chat {
    /// A turn tells of ends itself, where they do not cut into a reply.
    pub(super) fn look_at_tasks(&mut self) {
        let tasks = self.controls.tasks();
        self.tasks.running = tasks.iter().filter(|task| task.exit.is_none()).count();
        for TaskState { id, command, exit, .. } in tasks {
            if let Some(exit) = exit.filter(|_| self.session.is_some() && !self.tasks.left_to_turn.contains(&id)) {
                self.note_end(id, &command, exit);
            }
        }
    }

    /// What the model has just been told.
    pub(super) fn task_news(&mut self, id: u32, command: &str, lines: &[String], has_ended: bool, code: Option<i32>) {
        if !lines.is_empty() {
            let heading = Item::words(t!("tasks.has_printed", id = id, command = task_label(command)), DIM);
            let lines = Output::of(&lines.join("\n")).items(WATCHED_LINES, DIM, Wrap::Clip);
            let items = [heading].into_iter().chain(lines.into_iter().map(|line| line.marked("  ", PLAIN)));
            self.transcript.add(Kind::Notice, [items.collect(), Vec::new()]);
        }
        if has_ended {
            // The event does not tell a timeout from a stop.
            let exit = self.controls.tasks().into_iter().find(|task| task.id == id).and_then(|task| task.exit);
            self.note_end(id, command, exit.unwrap_or(code.map_or(TaskExit::Killed, TaskExit::Code)));
        }
    }

    fn note_end(&mut self, id: u32, command: &str, exit: TaskExit) {
        if self.tasks.noted.insert(id) {
            match exit {
                TaskExit::Code(0) | TaskExit::Killed | TaskExit::Interrupted => {
                    self.transcript.note(&ending(id, command, exit));
                }
                TaskExit::Code(_) | TaskExit::TimedOut => self.transcript.warn(&ending(id, command, exit)),
            }
        }
    }

    /// One, or all. Gives a line for each that was running.
    pub fn stop_tasks(&mut self, id: Option<u32>) -> Vec<String> {
        let mut stopped = self.controls.tasks();
        stopped.retain(|task| id.is_none_or(|id| id == task.id) && self.controls.stop_tasks(Some(task.id)) > 0);
        self.tasks.noted.extend(stopped.iter().map(|task| task.id));
        self.look_at_tasks();
        stopped.iter().map(|task| ending(task.id, &task.command, TaskExit::Killed)).collect()
    }
}
