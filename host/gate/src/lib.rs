//! The one checkpoint: every effect is authorised, journalled and performed here.

mod apply;
mod error;
mod model;
mod pass;
mod process;
mod read;
mod search;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use reeve_broker::files::Root;
pub use reeve_broker::files::{Entry, Kind, Line, Query};
pub use reeve_broker::process::Pipes;
use reeve_broker::sandbox::Sandbox;
use reeve_policy::Authority;
use reeve_store::Log;
use reeve_types::Digest;
use tempfile::TempDir;

pub use crate::apply::{Action, Change, Expect, Splice};
pub use crate::error::{Error, ErrorKind, Result};
pub use crate::model::{ModelError, ModelGate, ModelRequest, ModelResponse, Route};
pub use crate::pass::{Caller, Pass};
pub use crate::process::{Command, Exit, Process, ProcessEvent, ProcessRequest};
pub use crate::read::{Chunk, Listing};
pub use crate::search::{FileMatches, Matches, Selection};

/// The gate of one session. Each tool call goes through it with a [`Pass`].
pub struct Gate {
    authority: Authority,
    root: Root,
    log: Arc<Log>,
    sandbox: Option<Sandbox>,
    /// The content that the session last saw in each file.
    seen: Mutex<HashMap<PathBuf, Digest>>,
    /// What calls have read since the last request, and so the model has yet to see.
    unsent: Mutex<BTreeMap<String, Option<Digest>>>,
    /// Each plugin's `/tmp`. A shared one would let plugins pass data round their capabilities.
    temporary: Mutex<HashMap<String, TempDir>>,
}

impl Gate {
    /// `environment` is what commands start from, and must hold no key.
    pub fn new(authority: Authority, log: Arc<Log>, environment: Vec<(OsString, OsString)>) -> io::Result<Self> {
        Ok(Self {
            root: Root::open(&authority.workspace)?,
            sandbox: Sandbox::find(&authority.workspace, process::without_terminal(environment)),
            seen: Mutex::default(),
            unsent: Mutex::default(),
            temporary: Mutex::default(),
            authority,
            log,
        })
    }

    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    /// The name of what confines commands, if anything can.
    pub fn sandbox(&self) -> Option<&'static str> {
        self.sandbox.as_ref().map(|_| "bubblewrap")
    }

    /// The results so far are going to the model.
    pub fn note_request(&self) {
        self.remember(&std::mem::take(&mut lock(&self.unsent)));
    }

    /// Records what the model knows of files.
    pub fn remember(&self, files: &BTreeMap<String, Option<Digest>>) {
        let mut seen = lock(&self.seen);
        for (path, digest) in files {
            match digest {
                Some(digest) => seen.insert(path.into(), digest.clone()),
                None => seen.remove(Path::new(path)),
            };
        }
    }

    /// A resolved path as tools and people are given it.
    pub fn display(&self, path: &Path) -> String {
        let shown = path.strip_prefix(&self.authority.workspace).unwrap_or(path).to_string_lossy();
        if shown.is_empty() { ".".into() } else { shown.into() }
    }
}

/// The maps behind these locks are valid after any panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
