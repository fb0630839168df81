//! One tool call's way through the gate.

mod aftermath;
mod record;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reeve_broker::files::{LastLink, resolve};
use reeve_policy::{Authority, Capability, Decision, Feature, Holder, Verdict};
use reeve_types::{Activity, Digest, Observed, Proposal, Report, Reporter};
use tokio_util::sync::CancellationToken;

pub(crate) use self::aftermath::SharedAftermath;
pub(crate) use self::record::Journalled;
use crate::approval::agreed;
use crate::audit::Actor;
use crate::subject::Subject;
use crate::{Error, ErrorKind, Gate, Result, Stopwatch};

/// `PATH_MAX`. It also bounds the work of resolving one.
const MAX_PATH_BYTES: usize = 4096;
/// A plugin that keeps asking must not fill the disk through the audit trail.
const MAX_AUDITED: usize = 20_000;

/// Who is asking.
#[derive(Clone)]
pub struct Caller {
    pub call_id: String,
    pub actor: Actor,
    pub holder: Arc<Holder>,
    /// Whose data `state` opens.
    pub state_owner: String,
    pub reporter: Reporter,
}

pub struct Pass {
    pub(crate) gate: Arc<Gate>,
    pub(crate) caller: Caller,
    pub(crate) cancel: CancellationToken,
    /// Each file's content as this call first read it.
    pub(crate) reads: HashMap<PathBuf, Digest>,
    /// What the user has let this call read.
    pub(crate) approved: HashSet<PathBuf>,
    pub(crate) observed: Observed,
    pub(crate) aftermath: SharedAftermath,
    /// Time spent waiting for the user.
    pub(crate) waiting: Stopwatch,
    /// As the model gave them.
    pub(crate) arguments: String,
    /// Set for a command of the user's own, which is judged by this in place of the session's.
    pub(crate) users_authority: Option<Arc<Authority>>,
    /// Set for a [`Program`](crate::Program).
    pub(crate) program_variables: Option<Vec<(String, String)>>,
    /// Stands for that program's command in all that is recorded or shown.
    pub(crate) shown_command: Option<String>,
    /// Where the user has such a program start, if not in the workspace.
    pub(crate) program_folder: Option<PathBuf>,
    /// False for a hook that runs outside any turn, whose effects are only audited.
    pub(crate) is_journalled: bool,
    /// The gate decides on the call, and cannot see its effects.
    pub(crate) is_outside: bool,
    /// What the user has let this whole call use.
    consents: Vec<Feature>,
    /// The reads and refusals on record, each of which is recorded once for a call.
    audited: HashSet<(String, String)>,
    effects: u32,
}

impl Pass {
    pub fn new(gate: Arc<Gate>, caller: Caller, cancel: CancellationToken) -> Self {
        Self {
            gate,
            caller,
            cancel,
            reads: HashMap::new(),
            approved: HashSet::new(),
            observed: Observed::default(),
            aftermath: SharedAftermath::default(),
            waiting: Stopwatch::default(),
            arguments: String::new(),
            users_authority: None,
            program_variables: None,
            shown_command: None,
            program_folder: None,
            is_journalled: true,
            is_outside: false,
            consents: Vec::new(),
            audited: HashSet::new(),
            effects: 0,
        }
    }

    pub(crate) fn authority(&self) -> Arc<Authority> {
        let authority = self.users_authority.clone().unwrap_or_else(|| self.gate.authority());
        crate::read_only_if(self.is_outside && self.gate.is_only_looking(), authority)
    }

    pub(crate) fn is_for_program(&self) -> bool {
        self.program_variables.is_some()
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    pub fn waiting(&self) -> &Stopwatch {
        &self.waiting
    }

    /// Decides on the call itself. `essentials` are the needs that the tool cannot work without.
    pub async fn admit(&mut self, essentials: &[Capability], arguments: &str) -> Result<()> {
        self.arguments = arguments.into();
        let tool = self.caller.holder.tool.clone();
        let call = Subject::Call { tool: tool.clone() };
        let decision = self.screen(&call)?;
        for need in essentials {
            let admitted = self.authority().admits(&self.caller.holder, need);
            admitted.map_err(|refusal| self.refuse(&Subject::Other(need.clone()), &refusal))?;
        }
        if decision.verdict == Verdict::Ask {
            let decision = self.approve(&[(&call, decision)], Proposal::call(tool, arguments.into())).await?;
            self.record(&call, &decision, "allowed")?;
        }
        Ok(())
    }

    /// Clears the use of an import that is had whole or not at all.
    pub(crate) async fn use_feature(&mut self, feature: Feature, outcome: &str) -> Result<()> {
        let subject = Subject::Other(Capability::Use(feature));
        let mut decision = self.screen(&subject)?;
        if decision.verdict == Verdict::Ask {
            if !self.consents.contains(&feature) {
                let proposal = match feature {
                    Feature::State => Proposal::State,
                    _ => Proposal::call(self.caller.holder.tool.clone(), self.arguments.clone()),
                };
                self.approve(&[(&subject, decision)], proposal).await?;
                self.consents.push(feature);
            }
            decision = agreed();
        }
        self.record(&subject, &decision, outcome)
    }

    pub(crate) fn resolve(&self, path: &str, last: LastLink) -> Result<PathBuf> {
        if path.is_empty() {
            return Err(Error::invalid("The path is empty. Give one relative to the workspace, which itself is `.`"));
        }
        if path.len() > MAX_PATH_BYTES || path.contains('\0') {
            return Err(Error::invalid(format!("A path has at most {MAX_PATH_BYTES} bytes, and no NUL.")));
        }
        resolve(&self.gate.workspace, &from_home(path), last).map_err(|error| Error::io(path, &error))
    }

    /// Refuses what is denied. What it gives may still need the user's approval.
    pub(crate) fn screen(&mut self, subject: &Subject) -> Result<Decision> {
        if self.cancel.is_cancelled() {
            return Err(interrupted());
        }
        if self.audited.len() >= MAX_AUDITED {
            return Err(Error::invalid(format!("One call may reach for at most {MAX_AUDITED} files.")));
        }
        let decision = subject.decide(&self.authority(), &self.caller.holder);
        if decision.verdict == Verdict::Deny { Err(self.refuse(subject, &decision)) } else { Ok(decision) }
    }

    /// `activity` is worked out only for a front end that shows it.
    pub(crate) fn report(&self, activity: impl FnOnce() -> Option<Activity>) {
        if let Some(activity) = self.gate.attendance.wire.as_ref().and_then(|_| activity()) {
            (self.caller.reporter)(Report::Activity(activity));
        }
    }
}

pub(crate) fn interrupted() -> Error {
    Error::new(ErrorKind::Denied, "The turn was interrupted before this could happen.")
}

/// Taken literally, `~` would make a folder of that name, which is perilous to remove.
pub(crate) fn from_home(path: &str) -> PathBuf {
    let home = Path::new(path).strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    home.unwrap_or(path.into())
}
