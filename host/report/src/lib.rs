//! Traces, statistics, exports and the trace page. They only read. Not a stable interface.

pub mod export;
pub mod page;
mod spent;
pub mod stats;
pub mod trace;

use reeve_store::{Reader, SessionSummary, Stamp, StoreError};
use reeve_types::{Entry, SessionId};

pub use crate::spent::Spent;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no session `{0}` any more; `reeve session list --all` shows them")]
    Gone(SessionId),
    #[error("session {session} has no turn {turn}; {}", turns_in_words(*turns))]
    NoSuchTurn { session: SessionId, turn: u32, turns: usize },
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// As in `1 turn` and `2 turns`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn turns_in_words(turns: usize) -> String {
    match turns {
        0 => "it has none".into(),
        1 => "it has only turn 1".into(),
        last => format!("it has turns 1 to {last}"),
    }
}

/// Tells the entries that a fork has copied from those that it has added.
#[derive(Clone, Copy)]
struct Inheritance(Option<Stamp>);

impl Inheritance {
    fn of(session: &SessionSummary, log: &Reader) -> Result<Self, StoreError> {
        let time_ms = session.created.as_millisecond();
        Ok(Self(match session.parent.as_ref().map(|_| log.entry(1)).transpose()?.flatten() {
            Some(Entry::Session { parent: Some((_, seq)), .. }) => Some(Stamp { seq, time_ms }),
            _ => None,
        }))
    }

    /// The number alone does not tell: a title at the source's end is not copied, and its number is used again.
    fn has(self, stamp: Stamp) -> bool {
        self.0.is_some_and(|last| stamp.seq <= last.seq && stamp.time_ms <= last.time_ms)
    }
}
