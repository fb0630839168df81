//! Stored sessions, without opening one for work.

use std::path::Path;

use reeve_config::Home;
use reeve_store::{SessionSummary, Store};
use reeve_types::SessionId;

use crate::Error;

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
}

pub(crate) fn find(store: Option<&Store>, name: &str) -> Result<SessionSummary, Error> {
    let mut found = match (store, name.parse()) {
        (Some(store), Ok(start)) => store.sessions_named(&start)?,
        _ => Vec::new(),
    };
    match found.len() {
        0 => Err(Error::NoSuchSession(format!("there is no session `{name}`; `reeve session list --all` shows them"))),
        1 => Ok(found.remove(0)),
        many => {
            Err(Error::NoSuchSession(format!("{many} sessions have ids that begin with `{name}`; give more of the id")))
        }
    }
}
