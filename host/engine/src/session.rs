//! One conversation, open for work.

use std::sync::Arc;

use reeve_gate::History;
use reeve_store::Log;
use reeve_types::{Entry, Failure, FailureKind, SessionId, text};

use crate::briefing::Briefer;
use crate::conversation::Conversation;
use crate::model::ModelClient;
use crate::toolbox::Toolbox;
use crate::{Emit, Error, Turn};

const TITLE_CHARACTERS: usize = 80;

/// A conversation that no other process can add to while this lives.
pub struct Session {
    log: Arc<Log>,
    origin: String,
    pub(crate) briefer: Briefer,
    pub(crate) conversation: Conversation,
    pub(crate) toolbox: Arc<Toolbox>,
    pub(crate) model: ModelClient,
}

impl Session {
    pub(crate) fn open(
        log: Arc<Log>,
        briefer: Briefer,
        toolbox: Toolbox,
        model: ModelClient,
        origin: String,
    ) -> Result<Self, Error> {
        let mut conversation = Conversation::default();
        let mut history = History::default();
        log.replay(|stamp, entry| {
            history.note(stamp, &entry);
            if let Entry::ToolResult { seen, .. } = &entry {
                briefer.gate.remember(seen);
            }
            conversation.apply(entry);
        })?;
        briefer.gate.recover(&history);
        Ok(Self { log, origin, briefer, conversation, toolbox: Arc::new(toolbox), model })
    }

    /// The id to resume it by.
    pub fn id(&self) -> &SessionId {
        self.log.id()
    }

    /// Logs all that comes before a turn's first request, as one transaction.
    pub(crate) fn begin_turn(&mut self, turn: &Turn, emit: Emit<'_>) -> Result<(), Failure> {
        self.briefer.gate.begin_turn();
        let mut entries = self.conversation.missing_results();
        if self.conversation.is_new() {
            entries.push(Entry::Session {
                workspace: self.briefer.gate.workspace().to_string_lossy().into(),
                front_end: self.origin.clone(),
                title: text::one_line(&turn.prompt, TITLE_CHARACTERS),
            });
        }
        entries.push(Entry::TurnStart { model: self.model.name().into() });
        entries.extend(self.conversation.catch_up(self.briefer.segment(self.toolbox.offered(), emit)));
        entries.push(Entry::User { content: turn.content() });
        self.record(entries)
    }

    /// Nothing reaches the model that has not been stored.
    pub(crate) fn record(&mut self, entries: Vec<Entry>) -> Result<(), Failure> {
        self.log.append(&entries).map_err(|error| Failure::new(FailureKind::Storage, error))?;
        entries.into_iter().for_each(|entry| self.conversation.apply(entry));
        Ok(())
    }
}
