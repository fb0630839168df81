//! What a turn does about commands in the background.

use std::time::Duration;

use reeve_gate::{Exit, TaskNews, TaskState};
use reeve_types::{Event, Failure, RanCommand, text};

use super::Run;
use super::checks::Verdict;
use crate::toolbox::Role;

/// How long a task is waited for after the answer, before the model is asked whether it matters.
const GRACE: Duration = Duration::from_secs(3);
/// A task that keeps printing watched lines must not keep the turn going.
const MAX_ROUNDS: u32 = 10;
const COMMAND_CHARACTERS: usize = 200;

impl Run<'_> {
    pub(super) fn tell_of_tasks(&mut self) -> Result<(), Failure> {
        if !self.gate.has_task_news() {
            return Ok(());
        }
        let (hooks, toolbox) = (&self.session.hooks, &self.session.toolbox);
        // A notice passes no hook, while the result of polling does.
        let mut readers = toolbox.with_role(Role::Tasks).into_iter().chain(toolbox.shell());
        let is_guarded = readers.any(|tool| hooks.sees_results_of(&tool.spec.name));
        for TaskNews { task, matches, blocked, denials, .. } in self.gate.take_task_news() {
            let mut parts = vec![match task.exit {
                None => format!("{} is running.", name(&task)),
                Some(Exit::Code(code)) => format!("{} has ended with exit code {code}.", name(&task)),
                Some(Exit::TimedOut) => format!("{} has timed out.", name(&task)),
                Some(Exit::Killed | Exit::Interrupted) => format!("{} has been stopped.", name(&task)),
            }];
            let quoted = |what: &str, lines: &str| match is_guarded {
                true => format!("{what}: not shown here, as a hook must see that first."),
                false => format!("{what}:\n<output>\n{}\n</output>", lines.trim_end()),
            };
            parts.extend((!matches.is_empty()).then(|| quoted("Watched lines", &matches.join("\n"))));
            if task.exit.is_some() && !task.recent.trim().is_empty() {
                parts.push(quoted("The end of its output", &task.recent));
                parts.extend(
                    self.session.toolbox.mention(Role::Tasks).map(|tool| format!("For the rest, poll it with {tool}.")),
                );
            }
            parts.extend(blocked.map(|(what, _)| format!("Sandbox: {}", what.join(" "))));
            self.note_denials(denials);
            self.note_exit(RanCommand { text: task.command.clone(), exit_code: task.exit.and_then(Exit::code) });
            self.tell(parts.join("\n"))?;
            self.announce(task, &matches);
        }
        Ok(())
    }

    /// With somebody there, tasks go on, and the next turn has their news.
    pub(super) async fn check_tasks(&mut self) -> Verdict {
        if !self.turn.is_unattended || self.checks.task_rounds >= MAX_ROUNDS || self.limit_reached().is_some() {
            return Verdict::Pass;
        }
        let (gate, mut changes) = (self.gate.clone(), self.gate.task_changes());
        let running = || gate.tasks().into_iter().filter(|task| task.exit.is_none());
        let unheard_of = |task: &TaskState| task.id > self.checks.last_task_asked_about;
        let settled = async {
            while !gate.has_task_news() && running().any(|task| unheard_of(&task)) && changes.changed().await.is_ok() {}
        };
        self.clock.stop_work.run_until_cancelled(tokio::time::timeout(GRACE, settled)).await;
        let running: Vec<TaskState> = running().filter(unheard_of).collect();
        let notice = match running.last() {
            _ if gate.has_task_news() => "There is news of a task. Take it into account.".into(),
            Some(last) => {
                self.checks.last_task_asked_about = last.id;
                format!(
                    "Still running, and stopped when you finish: {}. If your answer depends on that, wait for it first.",
                    running.iter().map(name).collect::<Vec<_>>().join(", ")
                )
            }
            None => return Verdict::Pass,
        };
        self.checks.task_rounds += 1;
        Verdict::SendBack(notice + super::checks::ANSWER_AGAIN)
    }

    pub(super) fn end_tasks(&mut self) {
        self.gate.stop_tasks(None);
        for TaskNews { task, matches, denials, .. } in self.gate.take_task_news() {
            self.note_denials(denials);
            self.announce(task, &matches);
        }
    }

    fn announce(&self, TaskState { id, command, exit, .. }: TaskState, lines: &[String]) {
        let keyring = &self.session.wire.keyring;
        let (command, lines) = (keyring.redact(&command), lines.iter().map(|line| keyring.redact(line)).collect());
        (self.emit)(Event::task(id, command, lines, exit.is_some(), exit.and_then(Exit::code)));
    }
}

fn name(task: &TaskState) -> String {
    format!("Task {} (`{}`)", task.id, text::one_line(&task.command, COMMAND_CHARACTERS))
}
