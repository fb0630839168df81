//! What happened in a session, and when.

mod analysis;
mod context;
mod diffs;
mod effects;
mod family;
mod model;
mod timeline;
mod transcript;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use reeve_engine::Sessions;
use reeve_store::{SessionSummary, Store};
use reeve_types::SessionId;

pub use self::model::*;
pub use self::transcript::{TranscriptOptions, transcript};
use crate::Error;

const VERSION: u32 = 1;

/// Reads one session, which may be running, as often as it is asked to.
pub struct Tracer {
    store: Store,
    id: SessionId,
}

impl Tracer {
    pub fn new(sessions: &Sessions, id: SessionId) -> Result<Self, Error> {
        Ok(Self { store: sessions.store().ok_or_else(|| Error::Gone(id.clone()))?.clone(), id })
    }

    pub fn id(&self) -> &SessionId {
        &self.id
    }

    /// Of one turn, or of all.
    pub fn load(&self, turn: Option<u32>) -> Result<Trace, Error> {
        let mut trace = self.outline(turn)?;
        diffs::fill_in(&mut trace, &self.store.reader(family::eldest(&self.store, &self.id)?));
        Ok(trace)
    }

    /// The same without the diffs, which take the longest.
    pub fn outline(&self, turn: Option<u32>) -> Result<Trace, Error> {
        let session = summary(&self.store, &self.id)?;
        let (running, below) = (self.store.is_in_use(&self.id), self.store.agents_below(&self.id)?);
        let (mut turns, mut spans) = family::gather(&self.store, &session, &below)?;
        if let Some(turn) = turn.filter(|turn| !(1..=turns.len()).contains(&(*turn as usize))) {
            return Err(Error::NoSuchTurn { session: session.id, turn, turns: turns.len() });
        }
        let is_shown = |span: &Span| turn.is_none() || span.turn == turn;
        let findings = analysis::findings(&spans, &is_shown);
        spans.retain(is_shown);

        let mut totals = Totals::default();
        for span in &spans {
            totals.add(span);
            if let Some(own) = span.turn.and_then(|number| turns.get_mut(number as usize - 1)) {
                own.totals.add(span);
            }
        }
        turns.retain(|shown| turn.is_none_or(|number| shown.number == number));
        let paths: HashSet<&String> = spans.iter().filter_map(|span| span.agent.as_ref()).collect();
        let agents =
            below.into_iter().filter_map(|session| session.agent).filter(|agent| paths.contains(&agent.path)).collect();
        Ok(Trace { version: VERSION, session, running, totals, turns, agents, spans, findings })
    }

    /// A number that is another once there is more to load. It reads no entry.
    pub fn revision(&self) -> Result<u64, Error> {
        let mut hasher = DefaultHasher::new();
        for session in [summary(&self.store, &self.id)?].into_iter().chain(self.store.agents_below(&self.id)?) {
            (self.store.is_in_use(&session.id), self.store.reader(session.id).extent()?).hash(&mut hasher);
        }
        Ok(hasher.finish())
    }
}

fn summary(store: &Store, id: &SessionId) -> Result<SessionSummary, Error> {
    store.sessions_named(id)?.into_iter().find(|session| session.id == *id).ok_or_else(|| Error::Gone(id.clone()))
}

impl Totals {
    fn add(&mut self, span: &Span) {
        let has_failed = span.state == State::Failed;
        match &span.detail {
            Detail::Model(call) => self.spent.add(call.usage, call.cost, call.error.is_some()),
            Detail::Tool(_) => {
                self.tool_calls += 1;
                self.failed_tool_calls += u64::from(has_failed);
            }
            Detail::Refusal { .. } => self.refusals += 1,
            _ => {}
        }
    }
}
