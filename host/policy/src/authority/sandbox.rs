//! What commands get besides the folders of the work, and what happens where a limit cannot be
//! enforced on them.

use std::path::{Path, PathBuf};

use reeve_types::Decider;

use super::{Authority, Decision, Holder};
use crate::{Access, Capability, HostPattern, Request, Scope, Script, Sink, Verdict};

/// The user's `[sandbox]` lists, each entry with where it is written. They widen only what a tool
/// has in full: every file, every host or every command.
#[derive(Clone, Debug, Default)]
pub struct SandboxLists {
    pub hosts: Vec<(HostPattern, String)>,
    pub readable: Vec<(PathBuf, String)>,
    pub writable: Vec<(PathBuf, String)>,
    pub pass_env: Vec<(Capability, String)>,
}

/// What is said of one variable, from the least permissive to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Passing {
    Denied,
    Unnamed,
    ByWildcard,
    ByName,
}

impl Authority {
    /// Whether the tool's commands have this access to all of the workspace.
    fn has_workspace(&self, holder: &Holder, access: Access) -> bool {
        self.subtrees(holder, access).iter().any(|top| self.workspace().starts_with(top))
    }

    /// Whether a cache, or a place that the user lists, may be opened to the tool's commands.
    pub fn may_extend(&self, holder: &Holder, access: Access, path: &Path) -> bool {
        let everything = Scope::beneath(Path::new(""));
        let whole = if access == Access::Read { Capability::Read(everything) } else { Capability::Write(everything) };
        let permits = |policy: &crate::Policy| {
            let is_limited = policy.ceiling.is_some()
                || policy.check_folder(path).is_err()
                || (access == Access::Write && policy.sandbox_writable.is_some());
            let named = policy.ceiling.iter().chain(&policy.sandbox_writable).flatten();
            let mut scopes = named.filter_map(|capability| capability.scope(access));
            !is_limited || scopes.any(|scope| scope.is_absolute() && !scope.is_glob() && scope.covers(path))
        };
        holder.has(&whole)
            && self.policies.iter().all(permits)
            && self.protection(access, path).is_none()
            && !self.encloses(self.masks(holder, access), path)
    }

    pub fn passing(&self, holder: &Holder, name: &str) -> Passing {
        let variable = Capability::variable(name);
        let request = Request::Other(&variable);
        if self.restriction(holder, request).is_some()
            || holder.grant.except.iter().any(|taken| taken.includes(&variable))
        {
            return Passing::Denied;
        }
        let runs_anything = holder.has(&Capability::Run(Vec::new()));
        let listed = self.sandbox.pass_env.iter().map(|(listed, _)| listed).filter(|_| runs_anything);
        let needed = holder.needs.iter().filter(|_| holder.has(&variable));
        let mut ceilings = self.policies.iter().filter_map(|policy| policy.ceiling.as_ref());
        match listed.chain(needed).filter(|named| named.includes(&variable)).map(|named| *named == variable).max() {
            Some(_) if !ceilings.all(|ceiling| self.covers(ceiling, request)) => Passing::Unnamed,
            Some(true) => Passing::ByName,
            Some(false) => Passing::ByWildcard,
            None => Passing::Unnamed,
        }
    }

    /// Refuses a process that no sandbox of Reeve's confines, if a policy needs one.
    pub fn require_sandbox(&self) -> Option<Decision> {
        let policy = self.policies.iter().find(|policy| policy.confines_processes())?;
        Some(Decision::of_policy(policy, "the administrator's policy has limits that only the sandbox can enforce"))
    }

    /// For a command that cannot be kept from `path`. The user may waive only their own limit.
    pub fn unenforced(&self, holder: &Holder, access: Access, path: &Path) -> Decision {
        let cause = format!("nothing here can keep the command from {}", self.display(path));
        match self.restriction(holder, Request::File(access, path)) {
            Some(rule) => {
                let is_final = rule.by == Decider::Policy && rule.verdict == Verdict::Deny;
                let verdict = if is_final { Verdict::Deny } else { Verdict::Ask };
                Decision { verdict, by: Decider::Sandbox, reason: format!("{}, and {cause}", rule.reason), ..rule }
            }
            None => Decision::new(
                Verdict::Ask,
                Decider::Sandbox,
                format!("{cause}, which this tool may not {}", access.as_str()),
            ),
        }
    }

    /// For a command that cannot be kept from changing `path`, if a policy's audit trail is there.
    pub fn unguarded_sink(&self, path: &Path) -> Option<Decision> {
        let is_there = |sink: &Sink| matches!(sink, Sink::File(file) if file.file_name() == path.file_name());
        let policy = self.policies.iter().find(|policy| policy.audit.sink.as_ref().is_some_and(is_there))?;
        Some(Decision::of_policy(policy, "nothing here can keep the command from the administrator's audit trail"))
    }

    /// For a command that has no sandbox: the user's limits that are not about one file.
    pub fn unenforced_at_large(&self, holder: &Holder) -> Option<Decision> {
        let ask = |reason| Decision::new(Verdict::Ask, Decider::Sandbox, reason);
        let is_free_to_write = self.has_workspace(holder, Access::Write) || is_trusted_outside(holder);
        if !self.has_workspace(holder, Access::Read) || !is_free_to_write {
            return Some(ask("only the sandbox can hold the command to this tool's part of the workspace".into()));
        }
        let rule = self.rules_for(holder, Verdict::Deny).find(|rule| matches!(rule.capability, Capability::Net(_)))?;
        let reason = format!("a rule denies {}, which only the sandbox can enforce", rule.capability);
        Some(Decision { source: Some(rule.source.clone()), ..ask(reason) })
    }

    /// Whether the user lets this script run with no sandbox at all, and so with a leaky one too.
    pub fn waives_sandbox(&self, holder: &Holder, script: &Script) -> bool {
        let request = Request::Unsandboxed(script);
        self.allowing_rule(holder, request).is_some() && self.decide(holder, request).verdict == Verdict::Allow
    }
}

/// Whether the tool asks to write nowhere, and has been granted each of its commands with no sandbox.
/// That is more than writing, so it need not ask for `write:` and get a sandbox that can write.
fn is_trusted_outside(holder: &Holder) -> bool {
    let is_granted =
        |outside| holder.has(&outside) && !holder.grant.except.iter().any(|taken| taken.overlaps(&outside));
    holder.needs.iter().all(|need| match need {
        Capability::Write(_) => false,
        Capability::Run(prefix) => is_granted(Capability::Unsandboxed(prefix.clone())),
        _ => true,
    })
}
