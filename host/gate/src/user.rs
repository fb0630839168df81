//! What the user does through a front end: it needs no approval, and stays within the policy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reeve_broker::files::{Kind, LastLink, Selection, resolve};
use reeve_broker::process::{Child, Launch, Output, Pipes};
use reeve_policy::{Access, Folder, FolderKind, Holder, Mode, Rule, Verdict};
use reeve_types::{Reporter, text};
use tokio_util::sync::CancellationToken;

use crate::approval::agreed;
use crate::audit::Item;
use crate::pass::from_home;
use crate::process::echo::{self, Echo};
use crate::process::git;
use crate::subject::Subject;
use crate::{Gate, Keyring};

const QUOTED_CHARACTERS: usize = 200;

impl Gate {
    /// `flags` are the rules that the run began with, whose allowances are set aside while it is read-only.
    pub fn set_mode(&self, mode: Mode, flags: &[Rule]) -> Result<(), String> {
        let before = self.authority();
        before.policies.iter().try_for_each(|policy| policy.check_mode(mode))?;
        self.audit_own(format!("mode:{mode}"), &self.workspace, "set")?;
        self.amend(|authority| {
            authority.mode = mode;
            authority.rules.retain(|rule| !rule.is_allowed_by_flag());
            authority
                .rules
                .extend(flags.iter().filter(|rule| rule.is_allowed_by_flag() && mode != Mode::ReadOnly).cloned());
        });
        if mode == Mode::ReadOnly {
            self.stop_commands();
        }
        Ok(())
    }

    /// Gives the resolved path. Adding a folder again changes its access.
    pub fn add_folder(&self, path: &Path, is_writable: bool, source: &str) -> Result<PathBuf, String> {
        let (place, authority) = (self.locate(&path.to_string_lossy())?, self.authority());
        if !self.root.stat(&place).is_ok_and(|entry| entry.kind == Kind::Directory) {
            return Err(format!("{} is not a folder; write DIR, DIR:ro or DIR:rw", path.display()));
        }
        if place == self.workspace {
            return Err(format!("{} is the workspace", place.display()));
        }
        authority.policies.iter().try_for_each(|policy| policy.check_folder(&place))?;
        let decision = authority.decide_folder(&Holder::unbounded(), Access::Read, &place);
        if decision.verdict == Verdict::Deny {
            return Err(format!("{} cannot be added: {}", place.display(), decision.reason));
        }
        let access = if is_writable { Access::Write } else { Access::Read };
        self.audit_own(format!("{}:{}", access.as_str(), place.display()), &place, "folder added")?;
        self.amend(|authority| authority.folders.retain(|folder| folder.path != place));
        self.open_folder(Folder { path: place.clone(), is_writable, kind: FolderKind::Added, source: source.into() });
        if !is_writable && authority.reaches(Access::Write, &place) {
            self.stop_commands();
        }
        Ok(place)
    }

    pub(crate) fn open_folder(&self, folder: Folder) {
        let potent = git::controls_elsewhere(&folder.path);
        self.amend(|authority| {
            authority.guarded.extend(potent);
            authority.folders.push(folder);
        });
    }

    /// Gives the resolved path.
    pub fn remove_folder(&self, path: &str) -> Result<PathBuf, String> {
        let place = self.locate(path)?;
        let is_it = |folder: &Folder| folder.path == place && folder.kind != FolderKind::Workspace;
        if !self.authority().folders.iter().any(is_it) {
            return Err(format!("{} is not an added folder", place.display()));
        }
        self.audit_own(format!("read:{}", place.display()), &place, "folder removed")?;
        self.amend(|authority| authority.folders.retain(|folder| !is_it(folder)));
        self.stop_commands();
        Ok(place)
    }

    /// The workspace's files that are not ignored and that the model may be shown.
    pub fn files(&self, limit: usize) -> Vec<String> {
        let Ok(everything) = Selection::new(&self.workspace, self.workspace.clone(), None) else { return Vec::new() };
        let authority = self.authority();
        let shown = everything.files(|_| true).take(limit).filter(|path| authority.may_be_shown(path));
        shown.map(|path| authority.display(&path)).collect()
    }

    /// A file that the user names in a message, or `None` if there is no such file. A message may
    /// be pasted from anywhere, so the rules hold as they would for a tool.
    pub fn mentioned(&self, path: &str, limit: u64) -> Option<Result<Vec<u8>, String>> {
        let place = self.locate(path).ok()?;
        self.root.stat(&place).ok().filter(|entry| entry.kind == Kind::File)?;
        let subject = Subject::File { access: Access::Read, place: place.clone(), spelled: path.into() };
        let read = || {
            let decision = subject.decide(&self.authority(), &Holder::unbounded());
            if decision.verdict != Verdict::Allow {
                return Err(decision.reason);
            }
            let mut file = self.root.open_file(&place).map_err(|error| error.to_string())?;
            if file.size() > limit {
                return Err(format!("it is over {} KiB", limit >> 10));
            }
            self.audit_own(format!("read:{}", self.display(&place)), &place, "done")?;
            file.read(0, limit).map_err(|error| error.to_string())
        };
        Some(read())
    }

    /// Whether the model may be given this file, whose content a front end has already. The user has
    /// chosen it, so it may be anywhere and nobody is asked.
    pub fn clear_attached(&self, path: &Path) -> Result<(), String> {
        let spelled = path.to_string_lossy();
        let (place, mut authority) = (self.locate(&spelled)?, self.authority());
        if let Some(folder) = place.parent().filter(|_| !authority.reaches(Access::Read, &place)) {
            authority.policies.iter().try_for_each(|policy| policy.check_folder(folder))?;
            let folder =
                Folder { path: folder.into(), is_writable: false, kind: FolderKind::Added, source: String::new() };
            Arc::make_mut(&mut authority).folders.push(folder);
        }
        let subject = Subject::File { access: Access::Read, place, spelled: spelled.into() };
        let decision = subject.decide(&authority, &Holder::unbounded());
        let (capability, target) = (subject.capability(&authority), &subject.target());
        if decision.verdict != Verdict::Deny {
            return self.auditor.record(Item { actor: None, capability, target, decision: &agreed() }, "attached");
        }
        // The refusal stands whether or not it can be recorded.
        let _ = self.auditor.record(Item { actor: None, capability, target, decision: &decision }, "denied");
        Err(decision.reason)
    }

    /// Runs the user's own command with their own authority and variables, and no terminal.
    pub async fn run_own(
        &self,
        script: &str,
        reporter: Reporter,
        keyring: &Keyring,
        cancel: CancellationToken,
    ) -> Result<(), String> {
        // It may be git, which must not find what a lingering process has planted.
        self.audit_breaches(self.commands.sweep_lingering());
        let mut shown = script.to_owned();
        keyring.scrub(&mut shown);
        let shell = std::env::var("SHELL").ok().filter(|shell| !shell.is_empty()).unwrap_or("sh".into());
        let argv = &[shell, "-c".into(), script.into()];
        let capability = format!("unsandboxed:{}", text::one_line(&shown, QUOTED_CHARACTERS));
        let record = self.auditor.begin(Item { actor: None, capability, target: &shown, decision: &agreed() })?;
        let own = self.variables(true).map(|(name, value)| (name.into(), value.into()));
        let (environment, pipes) = (Vec::from_iter(std::env::vars_os().chain(own)), Pipes::MERGED);
        let mut child =
            match Child::unconfined(Launch { argv, workdir: &self.workspace, environment: &environment, pipes }) {
                Ok(child) => child,
                Err(error) => {
                    record.conclude("failed");
                    return Err(format!("the command could not be started: {error}"));
                }
            };
        let mut echo = Echo::new(reporter, keyring);
        let code = loop {
            tokio::select! {
                biased;
                () = cancel.cancelled() => break None,
                () = echo::until(echo.due()) => echo.send(),
                output = child.next() => match output {
                    Output::Stdout(bytes) | Output::Stderr(bytes) => echo.push(&bytes),
                    Output::Exited(code) => break Some(code),
                },
            }
        };
        drop(child);
        self.commands.accept_changes();
        record.conclude(&code.map_or("interrupted".into(), |code| format!("exit {code}")));
        echo.finish(code);
        Ok(())
    }

    fn locate(&self, path: &str) -> Result<PathBuf, String> {
        resolve(&self.workspace, &from_home(path), LastLink::Follow).map_err(|error| format!("{path}: {error}"))
    }

    pub(crate) fn audit_own(&self, capability: String, target: &Path, outcome: &str) -> Result<(), String> {
        self.auditor
            .record(Item { actor: None, capability, target: &target.to_string_lossy(), decision: &agreed() }, outcome)
    }

    /// For a session's end. Dropping would do it too, but a task that is being stopped may hold this until Reeve exits.
    pub fn remove_temporary_folders(&self) {
        self.commands.remove_temporary_folders();
    }

    /// A running process keeps the sandbox that it was given.
    pub(crate) fn stop_commands(&self) {
        self.commands.stop_running();
        if self.commands.has_lingering() {
            self.auditor.warn("what earlier commands left running has been stopped, as it had more access".into());
            self.audit_breaches(self.commands.close());
        }
    }
}
