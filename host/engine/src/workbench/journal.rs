//! The session that a workbench's effects are logged in.
//!
//! It is locked only during a call, so that the user can undo while the caller is still there. Until
//! something may have changed it is archived, and so a process that is killed leaves nothing in any list.

use std::path::Path;
use std::sync::{Arc, Mutex};

use reeve_gate::lock;
use reeve_store::Log;
use reeve_types::{Effect, Entry, Status, ToolCall, ToolResult, Usage};

use crate::Error;

const UNLISTED: Entry = Entry::Filing { is_archived: true, is_pinned: false };

pub struct Journal {
    log: Arc<Log>,
    opening: [Entry; 3],
    has_changed: Mutex<bool>,
}

pub struct OpenTurn {
    /// Holds the session's lock.
    log: Log,
    start: u64,
}

impl Journal {
    pub fn new(log: Arc<Log>, workspace: &Path, origin: &str) -> Self {
        let session = Entry::Session {
            workspace: workspace.to_string_lossy().into(),
            front_end: origin.into(),
            title: "Calls by another program".into(),
            folder: None,
            parent: None,
        };
        // Nothing shows what the caller has read, so it counts as having read outside content.
        let effect = Effect::Request { method: "CONNECT".into(), url: format!("caller:{origin}") };
        let outside = Entry::Intent { call_id: String::new(), plugin: String::new(), effect };
        Self { log, opening: [session, outside, UNLISTED], has_changed: false.into() }
    }

    /// A call that only reads is no turn.
    pub fn begin(&self, can_act: bool) -> Result<Option<OpenTurn>, Error> {
        let (store, id, mut has_changed) = (self.log.store(), self.log.id(), lock(&self.has_changed));
        let locked = can_act.then(|| store.log(id.clone())).transpose()?;
        // The user may have deleted it since the last call.
        if store.sessions_named(id)?.is_empty() {
            self.log.append(&self.opening)?;
            *has_changed = false;
        }
        let Some(log) = locked else { return Ok(None) };
        let start = log.append(&[Entry::TurnStart { model: String::new(), has_schema: false }])?;
        Ok(Some(OpenTurn { log, start }))
    }

    /// The caller has the result, so its title alone is kept.
    pub fn end(
        &self,
        OpenTurn { log, start }: OpenTurn,
        ToolCall { id: call_id, name, .. }: ToolCall,
        title: String,
        is_error: bool,
    ) -> Result<(), Error> {
        let result = ToolResult { call_id, name, content: Vec::new(), is_error };
        let mut entries = vec![
            Entry::ToolResult { result, title, seen: Default::default(), source: None, ran: None, timing: None },
            Entry::TurnEnd { status: Status::Done, usage: Usage::default(), cost: None, limit: None, error: None },
        ];
        let mut has_changed = lock(&self.has_changed);
        self.log.replay_from(start, |_, entry| *has_changed |= may_change(&entry))?;
        entries.extend((!*has_changed).then_some(UNLISTED));
        Ok(log.append(&entries).map(drop)?)
    }

    pub fn keep_if_changed(&self) -> Result<bool, Error> {
        let (mut exists, mut has_changed) = (false, false);
        self.log.intents(|_, entry| (exists, has_changed) = (true, has_changed || may_change(&entry)))?;
        if exists && !has_changed {
            self.log.delete()?;
        }
        Ok(has_changed)
    }
}

/// A command counts, or else `undo latest` after one would take back an earlier session's work.
fn may_change(entry: &Entry) -> bool {
    matches!(entry, Entry::Intent { effect: Effect::Files(_) | Effect::Command { can_write: true, .. }, .. })
}
