//! One tool call's way through the gate.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reeve_broker::files::{LastLink, resolve};
use reeve_policy::{Access, Capability, Refusal, Request};
use reeve_types::{Denial, Digest, Effect, Entry, Observed, text};
use tokio_util::sync::CancellationToken;

use crate::{Error, ErrorKind, Gate, Result, lock};

/// `PATH_MAX`. It also bounds the work of resolving one.
const MAX_PATH_BYTES: usize = 4096;
/// A plugin that keeps asking must not fill the host's memory or the user's screen.
const MAX_DENIALS: usize = 16;
/// Nor the disk, through the journal.
const MAX_JOURNALLED_EFFECTS: u32 = 1000;
/// How much of a refused command is quoted.
const QUOTED_CHARACTERS: usize = 200;

/// Who is asking.
#[derive(Clone)]
pub struct Caller {
    pub call_id: String,
    pub plugin: String,
    pub capabilities: Arc<[Capability]>,
}

pub struct Pass {
    pub(crate) gate: Arc<Gate>,
    pub(crate) caller: Caller,
    pub(crate) cancel: CancellationToken,
    /// Each file's content as this call first read it.
    pub(crate) reads: HashMap<PathBuf, Digest>,
    pub(crate) observed: Observed,
    effects: u32,
}

impl Pass {
    pub fn new(gate: Arc<Gate>, caller: Caller, cancel: CancellationToken) -> Self {
        Self { gate, caller, cancel, reads: HashMap::new(), observed: Observed::default(), effects: 0 }
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// Refuses a call at the door if the tool lacks something that it cannot work without.
    pub fn require(&mut self, capability: &Capability) -> Result<()> {
        let decision = self.gate.authority.admits(capability);
        decision.map_err(|refusal| self.refuse("use this tool", capability.to_string(), &refusal))
    }

    /// Ends the call. A failed call showed the model an error and not the files that it read.
    pub fn finish(mut self, succeeded: bool) -> Observed {
        // What it wrote counts at once, so that the next edit of the same reply can build on it.
        self.gate.remember(&self.observed.seen);
        for (path, digest) in self.reads.into_iter().filter(|_| succeeded) {
            self.observed.seen.entry(path.to_string_lossy().into()).or_insert(Some(digest));
        }
        lock(&self.gate.unsent).extend(self.observed.seen.clone());
        self.observed
    }

    pub(crate) fn resolve(&self, path: &str, last: LastLink) -> Result<PathBuf> {
        if path.is_empty() {
            return Err(Error::invalid("The path is empty. Give one relative to the workspace, which itself is `.`"));
        }
        if path.len() > MAX_PATH_BYTES || path.contains('\0') {
            return Err(Error::invalid(format!("A path has at most {MAX_PATH_BYTES} bytes, and no NUL.")));
        }
        // Taken literally, this would make a folder named `~`, which is perilous to remove.
        let home = Path::new(path).strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let spelled = home.as_deref().unwrap_or(Path::new(path));
        resolve(self.gate.root.path(), spelled, last).map_err(|error| Error::io(path, &error))
    }

    /// The place that `path` leads to, if the caller may have that access to it.
    pub(crate) fn file(&mut self, access: Access, path: &str, last: LastLink) -> Result<PathBuf> {
        let place = self.resolve(path, last)?;
        self.authorise(Request::File(access, &place), path)?;
        Ok(place)
    }

    /// The place that `path` leads to, if the caller may read it or anything in it.
    pub(crate) fn entrance(&mut self, path: &str) -> Result<PathBuf> {
        let place = self.resolve(path, LastLink::Follow)?;
        self.authorise(Request::Enter(&place), path)?;
        Ok(place)
    }

    /// `subject` is the path or command as the tool gave it. Where a link leads is not the
    /// model's to know unless it may go there.
    pub(crate) fn authorise(&mut self, request: Request<'_>, subject: &str) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(Error::new(ErrorKind::Denied, "The turn was interrupted before this could happen."));
        }
        self.gate.authority.decide(&self.caller.capabilities, request).map_err(|refusal| {
            let subject = text::one_line(subject, QUOTED_CHARACTERS);
            let (verb, target) = match request {
                Request::File(Access::Read, path) | Request::Enter(path) => ("read", self.gate.display(path)),
                Request::File(Access::Write, path) => ("write", self.gate.display(path)),
                Request::Program(_) | Request::Script(_) => ("run", subject.clone()),
            };
            self.refuse(&format!("{verb} {subject}"), format!("{verb}:{target}"), &refusal)
        })
    }

    pub(crate) fn refuse(&mut self, action: &str, capability: String, refusal: &Refusal) -> Error {
        let denial = Denial {
            id: self.caller.call_id.clone(),
            plugin: self.caller.plugin.clone(),
            capability,
            by: refusal.by,
            remedy: refusal.remedy.map(String::from),
        };
        if self.observed.denials.len() < MAX_DENIALS && !self.observed.denials.contains(&denial) {
            self.observed.denials.push(denial);
        }
        Error::new(ErrorKind::Denied, format!("Not allowed to {action}: {}.", refusal.reason))
    }

    /// Commits the intent. An effect that cannot be recorded does not happen.
    pub(crate) fn journal(&mut self, effect: Effect) -> Result<Journalled> {
        self.effects += 1;
        if self.effects > MAX_JOURNALLED_EFFECTS {
            return Err(Error::invalid(format!("One call may have at most {MAX_JOURNALLED_EFFECTS} effects.")));
        }
        let entry = Entry::Intent { call_id: self.caller.call_id.clone(), plugin: self.caller.plugin.clone(), effect };
        match self.gate.log.append(&[entry]) {
            Ok(intent) => Ok(Journalled { gate: self.gate.clone(), intent }),
            Err(error) => {
                Err(Error::new(ErrorKind::Io, format!("Nothing was done, as it could not be recorded: {error}.")))
            }
        }
    }
}

/// An effect whose outcome is still to be recorded.
pub(crate) struct Journalled {
    gate: Arc<Gate>,
    intent: u64,
}

impl Journalled {
    pub(crate) fn conclude(self, outcome: String) {
        // The effect has happened. If the log has failed, saving the call's result will say so.
        let _ = self.gate.log.append(&[Entry::Outcome { intent: self.intent, outcome }]);
    }
}

/// Judges what a listing or a walk finds, which is left out rather than refused.
#[derive(Clone)]
pub(crate) struct Sight {
    pub(crate) gate: Arc<Gate>,
    capabilities: Arc<[Capability]>,
}

impl Sight {
    pub(crate) fn of(pass: &Pass) -> Self {
        Self { gate: pass.gate.clone(), capabilities: pass.caller.capabilities.clone() }
    }

    pub(crate) fn has_file(&self, path: &Path) -> bool {
        self.gate.authority.decide(&self.capabilities, Request::File(Access::Read, path)).is_ok()
    }

    pub(crate) fn has_folder(&self, path: &Path) -> bool {
        self.gate.authority.decide(&self.capabilities, Request::Enter(path)).is_ok()
    }
}
