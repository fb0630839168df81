//! Stored sessions, without opening one for work.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reeve_config::{Config, Home};
use reeve_gate::{Auditor, History, UndoError};
use reeve_store::{Log, SessionSummary, Store};
use reeve_types::{AuditRecord, SessionId};

use crate::Error;

/// What an undo did. Paths in the workspace are relative to it.
#[derive(Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Undone {
    /// How many turns were taken back.
    pub turns: usize,
    /// Files that have their old content and mode again.
    pub restored: Vec<String>,
    /// Files that the turns had made.
    pub removed: Vec<String>,
    /// The commands of those turns that could write. Nothing that they did is taken back.
    pub commands: Vec<String>,
    /// The requests of those turns that could change something on a server, which stays so.
    pub requests: Vec<String>,
    /// Files, ignored ones aside, that were last changed while one of those commands ran.
    pub changed_by_commands: Vec<String>,
    /// Anything else that the user should hear of.
    pub warnings: Vec<String>,
}

/// The sessions in Reeve's home.
pub struct Sessions(Option<Store>);

impl Sessions {
    /// Needs no configuration, and creates nothing.
    pub fn open() -> Result<Self, Error> {
        Ok(Self(Store::open_existing(Home::locate()?.root())?))
    }

    /// Those of one workspace, or of all, most recently used first.
    pub fn list(&self, workspace: Option<&Path>) -> Result<Vec<SessionSummary>, Error> {
        let workspace =
            workspace.map(|folder| folder.canonicalize().unwrap_or(folder.into()).to_string_lossy().into_owned());
        Ok(self.0.as_ref().map(|store| store.sessions(workspace.as_deref())).transpose()?.unwrap_or_default())
    }

    /// The session with this id, or with the only id that begins so.
    pub fn find(&self, name: &str) -> Result<SessionSummary, Error> {
        find(self.0.as_ref(), name)
    }

    /// Deletes a session and frees its space, unless a running Reeve has it.
    pub fn delete(&self, id: &SessionId) -> Result<(), Error> {
        self.0.iter().try_for_each(|store| Ok(store.log(id.clone())?.delete()?))
    }

    /// Takes back what plugins wrote in the session's last `turns` turns that are not undone yet.
    /// With `force` it does so even where files have changed since. `config` is its workspace's.
    pub fn undo(&self, session: &SessionSummary, config: &Config, turns: usize, force: bool) -> Result<Undone, Error> {
        let Some(store) = &self.0 else { return Ok(Undone::default()) };
        let auditor = Auditor::new(config, Ok(store.clone()), Some(&session.id));
        Ok(undo(&store.log(session.id.clone())?, &auditor, Path::new(&session.workspace), turns, force)?.0)
    }

    /// Hands over the audit records of one session, or of all, oldest first, while `visit` returns
    /// true. The session may have been deleted, or never stored.
    pub fn audit(&self, session: Option<&str>, visit: impl FnMut(AuditRecord) -> bool) -> Result<(), Error> {
        let id = match (session, &self.0) {
            (None, _) => None,
            (Some(name), Some(store)) => Some(only(store.audited_sessions(name)?, name)?),
            (Some(name), None) => Some(only(Vec::new(), name)?),
        };
        Ok(self.0.as_ref().map_or(Ok(()), |store| store.audit_trail(id.as_deref(), visit))?)
    }
}

/// Also gives the sequence number at which the log ended before.
pub(crate) fn undo(
    log: &Log,
    auditor: &Arc<Auditor>,
    workspace: &Path,
    turns: usize,
    force: bool,
) -> Result<(Undone, u64), Error> {
    let (history, end) = history(log)?;
    let names = |paths: Vec<PathBuf>| -> Vec<String> {
        paths.iter().map(|path| path.strip_prefix(workspace).unwrap_or(path).display().to_string()).collect()
    };
    let undone = history.undo(log, auditor, workspace, turns, force).map_err(|error| match error {
        UndoError::Changed { paths, by_commands } => {
            let by_commands: Vec<String> = names(by_commands);
            let explain = |name: String| {
                if by_commands.contains(&name) { name + " (while one of the turn's own commands ran)" } else { name }
            };
            Error::Changed(names(paths).into_iter().map(explain).collect())
        }
        UndoError::Failed(problem) => Error::Storage(format!("the undo failed: {problem}")),
    })?;
    let undone = Undone {
        turns: undone.turns,
        restored: names(undone.restored),
        removed: names(undone.removed),
        commands: undone.commands,
        requests: undone.requests,
        changed_by_commands: names(undone.changed_by_commands),
        warnings: auditor.take_warnings(),
    };
    Ok((undone, end))
}

pub(crate) fn history(log: &Log) -> Result<(History, u64), Error> {
    let (mut history, mut end) = (History::default(), 0);
    log.replay(|stamp, entry| {
        history.note(stamp, &entry);
        end = stamp.seq;
    })?;
    Ok((history, end))
}

pub(crate) fn find(store: Option<&Store>, name: &str) -> Result<SessionSummary, Error> {
    let found = match (store, name.parse()) {
        (Some(store), Ok(start)) => store.sessions_named(&start)?,
        _ => Vec::new(),
    };
    only(found, name)
}

fn only<T>(mut found: Vec<T>, name: &str) -> Result<T, Error> {
    match found.len() {
        0 => Err(Error::NoSuchSession(format!("there is no session `{name}`; `reeve session list --all` shows them"))),
        1 => Ok(found.remove(0)),
        many => {
            Err(Error::NoSuchSession(format!("{many} sessions have ids that begin with `{name}`; give more of the id")))
        }
    }
}
