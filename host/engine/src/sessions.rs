//! Stored sessions, without opening one for work.

use std::path::{Path, PathBuf};

use reeve_config::{Config, Home};
use reeve_gate::Auditor;
use reeve_store::{SessionSummary, Store, Within};
use reeve_types::{AuditRecord, Entry, SessionId, text};

use crate::Error;
use crate::undo::{Undone, undo};

pub(crate) const TITLE_CHARACTERS: usize = 80;
/// Stands for a workspace's most recently used session.
pub(crate) const LATEST: &str = "latest";
const MAX_QUERY_BYTES: usize = 1000;

/// Which sessions to list. The default is all that are not archived.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Those of this workspace.
    pub workspace: Option<PathBuf>,
    /// Those that began in this folder, or in one below it.
    pub folder: Option<PathBuf>,
    /// Each must be in the title, or begin a word of a message or a summary.
    pub keywords: Vec<String>,
    /// Those used since.
    pub since: Option<jiff::Timestamp>,
    /// Those that this opened, such as `run`.
    pub origin: Option<String>,
    /// The archived ones too.
    pub with_archived: bool,
    /// Each is followed by its sub-agents.
    pub with_agents: bool,
}

/// A message or a summary that a search has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hit {
    /// The session that has it.
    pub session: SessionId,
    /// That session's title.
    pub title: String,
    /// When it was said.
    pub time: jiff::Timestamp,
    /// One line around the words.
    pub excerpt: String,
}

/// The sessions in Reeve's home.
pub struct Sessions(pub(crate) Option<Store>);

impl Sessions {
    /// Those in `$REEVE_HOME` or `~/.reeve`. It needs no configuration, and creates nothing. For another
    /// home, there is [`Engine::sessions`](crate::Engine::sessions).
    pub fn open() -> Result<Self, Error> {
        Ok(Self(Store::open_existing(Home::locate()?.root())?))
    }

    /// For Reeve's own reports. `None` if nothing is stored.
    #[doc(hidden)]
    pub fn store(&self) -> Option<&Store> {
        self.0.as_ref()
    }

    /// The pinned ones first, and otherwise the most recently used.
    pub fn list(&self, filter: &Filter) -> Result<Vec<SessionSummary>, Error> {
        let Some(store) = &self.0 else { return Ok(Vec::new()) };
        let folder = filter.folder.as_deref().map(resolved);
        let mut sessions = store.sessions(filter.workspace.as_deref().map(resolved).as_deref())?;
        sessions.retain(|session| {
            let began_in = Path::new(session.folder.as_ref().unwrap_or(&session.workspace));
            (filter.with_archived || !session.archived)
                && folder.as_ref().is_none_or(|folder| began_in.starts_with(folder))
                && filter.since.is_none_or(|since| session.updated >= since)
                && filter.origin.as_ref().is_none_or(|origin| session.origin == *origin)
        });
        store.retain_matching(&mut sessions, &filter.keywords)?;
        sessions.sort_by_key(|session| !session.pinned);
        if filter.with_agents {
            for session in std::mem::take(&mut sessions) {
                let below = store.agents_below(&session.id)?;
                sessions.extend([session].into_iter().chain(below));
            }
        }
        Ok(sessions)
    }

    /// The best matches first, in the sessions of one workspace or of all. A query is words and `"phrases"`.
    pub fn search(&self, query: &str, workspace: Option<&Path>, limit: usize) -> Result<Vec<Hit>, Error> {
        if query.trim().is_empty() || query.len() > MAX_QUERY_BYTES {
            return Err(Error::Setup(format!("a search needs words, of at most {MAX_QUERY_BYTES} bytes")));
        }
        let Some(store) = &self.0 else { return Ok(Vec::new()) };
        let workspaces = &workspace.map_or_else(|| store.workspaces(), |one| Ok(vec![resolved(one)]))?;
        // The search is from within no session.
        let hits = store.search(query, Within { session: &new_id(), workspaces }, limit)?;
        let public = |reeve_store::Hit { session, title, time, excerpt, .. }| {
            Some(Hit { session: session.parse().ok()?, title, time, excerpt })
        };
        Ok(hits.into_iter().filter_map(public).collect())
    }

    /// The workspace's most recently used session, unless that is archived.
    pub fn latest(&self, workspace: &Path) -> Result<SessionSummary, Error> {
        pick(self.0.as_ref(), LATEST, &resolved(workspace))
    }

    /// The session with this id, or with the only id that begins so.
    pub fn find(&self, name: &str) -> Result<SessionSummary, Error> {
        find(self.0.as_ref(), name)
    }

    /// Gives it another title. Like filing it, that works while a running Reeve has it.
    pub fn rename(&self, id: &SessionId, title: &str) -> Result<(), Error> {
        match text::one_line(title, TITLE_CHARACTERS) {
            title if title.is_empty() => Err(Error::Setup("a title needs some words".into())),
            title => self.annotate(id, |_| Entry::Title { title }),
        }
    }

    /// Leaves it out of lists until its next turn, or puts it back.
    pub fn set_archived(&self, id: &SessionId, is_archived: bool) -> Result<(), Error> {
        self.annotate(id, |session| Entry::Filing { is_archived, is_pinned: session.pinned })
    }

    /// Puts it first in lists, or back in its place.
    pub fn set_pinned(&self, id: &SessionId, is_pinned: bool) -> Result<(), Error> {
        self.annotate(id, |session| Entry::Filing { is_archived: session.archived, is_pinned })
    }

    /// Makes a copy that goes its own way, of a session that may be in use. With `before_turn`, which
    /// counts from 1, the copy has only the turns before that. No file changes.
    pub fn fork(&self, id: &SessionId, before_turn: Option<u32>) -> Result<SessionSummary, Error> {
        let (source, copy) = (self.find(id.as_str())?, new_id());
        check_conversation(&source)?;
        let store = self.0.as_ref().ok_or_else(|| no_session(id.as_str()))?;
        let mut starts = Vec::new();
        store
            .reader(id.clone())
            .skim(|stamp, entry| starts.extend(matches!(entry, Entry::TurnStart { .. }).then_some(stamp.seq)))?;
        let end_before = |turn: u32| match starts.get((turn as usize).wrapping_sub(1)) {
            Some(start) if turn > 1 => Ok(start - 1),
            Some(_) => Err(Error::Setup("nothing comes before the first turn; start a new session instead".into())),
            None => Err(Error::Setup(format!("session {id} has turns 1 to {}, and no turn {turn}", starts.len()))),
        };
        let title = format!("{} (fork)", source.title.trim_end_matches(" (fork)"));
        store.fork(&source, &copy, title, before_turn.map(end_before).transpose()?)?;
        self.find(copy.as_str())
    }

    fn annotate(&self, id: &SessionId, entry: impl FnOnce(SessionSummary) -> Entry) -> Result<(), Error> {
        let entry = entry(self.find(id.as_str())?);
        self.0.as_ref().map_or(Ok(()), |store| Ok(store.annotate(id, entry)?))
    }

    /// Deletes a session and frees its space, unless a running Reeve has it.
    pub fn delete(&self, id: &SessionId) -> Result<(), Error> {
        self.0.iter().try_for_each(|store| Ok(store.log(id.clone())?.delete()?))
    }

    /// Takes back what plugins wrote in the session's last `turns` turns that are not undone yet.
    /// With `force` it does so even where files have changed since. `config` is its workspace's.
    #[doc(hidden)]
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

pub(crate) fn find(store: Option<&Store>, name: &str) -> Result<SessionSummary, Error> {
    let found = match (store, name.parse()) {
        (Some(store), Ok(start)) => store.sessions_named(&start)?,
        _ => Vec::new(),
    };
    only(found, name)
}

/// The same, or the workspace's latest.
pub(crate) fn pick(store: Option<&Store>, name: &str, workspace: &str) -> Result<SessionSummary, Error> {
    if name != LATEST {
        return find(store, name);
    }
    store.map(|store| store.latest_session(workspace)).transpose()?.flatten().ok_or_else(|| no_latest(workspace))
}

/// The same, where the latest is one that can go on.
pub(crate) fn pick_conversation(store: &Store, name: &str, workspace: &str) -> Result<SessionSummary, Error> {
    let picked = pick(Some(store), name, workspace)?;
    if name != LATEST || !is_of_calls(&picked) {
        return Ok(picked);
    }
    let all = Sessions(Some(store.clone())).list(&Filter { workspace: Some(workspace.into()), ..Filter::default() })?;
    let conversations = all.into_iter().filter(|session| !is_of_calls(session));
    conversations.max_by_key(|session| session.updated).ok_or_else(|| no_latest(workspace))
}

/// Whether it is a [`Workbench`](crate::Workbench)'s, whose turns have no model.
fn is_of_calls(session: &SessionSummary) -> bool {
    session.model.is_empty()
}

pub(crate) fn check_conversation(session: &SessionSummary) -> Result<(), Error> {
    let problem = "has another program's calls and no conversation; it can only be shown and undone";
    if is_of_calls(session) { Err(Error::Setup(format!("session {} {problem}", session.id))) } else { Ok(()) }
}

fn no_latest(workspace: &str) -> Error {
    Error::NoSuchSession(format!("there is no session to continue in {workspace}; start one with `reeve run`"))
}

pub(crate) fn new_id() -> SessionId {
    SessionId::from_random([(); 6].map(|()| fastrand::u8(..)))
}

fn resolved(folder: &Path) -> String {
    folder.canonicalize().or_else(|_| std::path::absolute(folder)).unwrap_or(folder.into()).to_string_lossy().into()
}

fn no_session(name: &str) -> Error {
    Error::NoSuchSession(format!("there is no session `{name}`; `reeve session list --all` shows them"))
}

fn only<T>(mut found: Vec<T>, name: &str) -> Result<T, Error> {
    match found.len() {
        0 => Err(no_session(name)),
        1 => Ok(found.remove(0)),
        many => {
            Err(Error::NoSuchSession(format!("{many} sessions have ids that begin with `{name}`; give more of the id")))
        }
    }
}
