//! Commands that start a turn, and so take pastes and attachments as a message does.

use reeve_engine::Turn;

use super::{Chat, Outcome};
use crate::commands;
use crate::composer::Draft;

/// Such a command, while it runs.
#[derive(Default)]
pub struct Order {
    draft: Draft,
    /// Why files that it mentions are not attached.
    problems: Vec<String>,
}

impl Chat {
    /// Chips that no turn takes go back to the composer.
    pub(super) fn run_order(&mut self, name: &str, rest: &str, draft: Draft) -> Outcome {
        let prompt = draft.prompt();
        let Some(with_pastes) = prompt.strip_prefix(&format!("/{name}")) else {
            draft.chips().for_each(|chip| self.composer.attach(chip.clone()));
            return self.run_order(name, rest, Draft::of(&format!("/{name} {rest}")));
        };
        self.order = Some(Order { draft, problems: Vec::new() });
        let outcome = commands::run(self, name, with_pastes.trim());
        let unused = self.order.take().unwrap_or_default().draft;
        unused.chips().for_each(|chip| self.composer.attach(chip.clone()));
        outcome
    }

    /// Queues the command for the end of the work.
    pub fn put_off(&mut self, name: &str, rest: &str) {
        let plain = || Draft::of(format!("/{name} {rest}").trim_end());
        self.queue.push_back(self.order.take().map_or_else(plain, |order| order.draft));
    }

    /// It has been checked, so that a command can fail before it changes anything.
    pub fn turn_for_command(&mut self, prompt: &str) -> Result<Turn, String> {
        let draft = self.order.get_or_insert_default().draft.clone();
        let (turn, problems) = self.turn_of(prompt.into(), &draft);
        self.idle_session()?.check(&turn).map_err(|error| error.to_string())?;
        self.order = Some(Order { draft, problems });
        Ok(turn)
    }

    /// The transcript has the command as it was given, in place of the prompt.
    pub fn start_for_command(&mut self, turn: Turn) {
        let Order { draft, problems } = self.order.take().unwrap_or_default();
        self.transcript.set_cause(None);
        self.start(turn, &draft.shown());
        problems.iter().for_each(|problem| self.transcript.warn(problem));
    }
}
