//! Whether one effect may happen.

use std::path::{Path, PathBuf};

use reeve_types::DeniedBy;

use crate::{Capability, Scope};

/// What goes ahead without asking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Reads, and commands that the sandbox keeps from writing.
    #[default]
    ReadOnly,
    /// Also changes to the workspace.
    Auto,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// An effect. Paths are absolute, with `..` and links resolved.
#[derive(Clone, Copy, Debug)]
pub enum Request<'a> {
    File(Access, &'a Path),
    /// Looking into a folder. What is found there is judged separately.
    Enter(&'a Path),
    Program(&'a [String]),
    Script(&'a str),
}

#[derive(Debug)]
pub struct Refusal {
    pub by: DeniedBy,
    /// For the model.
    pub reason: &'static str,
    /// For the user.
    pub remedy: Option<&'static str>,
}

/// The bounds that hold for every tool of a session.
#[derive(Clone, Debug)]
pub struct Authority {
    pub workspace: PathBuf,
    pub mode: Mode,
    /// Reeve's own files, which hold keys and machine code.
    pub private: Vec<PathBuf>,
    /// Its configuration files, which may be read but not changed.
    pub guarded: Vec<PathBuf>,
}

impl Authority {
    /// Decides on an effect for a tool that holds these capabilities.
    pub fn decide(&self, held: &[Capability], request: Request<'_>) -> Result<(), Refusal> {
        match request {
            Request::File(access, path) => self.check_place(access, path)?,
            Request::Enter(folder) => self.check_place(Access::Read, folder)?,
            Request::Program(_) | Request::Script(_) => {}
        }
        if !held.iter().any(|capability| self.covers(capability, request)) {
            let reason = "this tool's manifest does not ask for that";
            return Err(Refusal { by: DeniedBy::Manifest, reason, remedy: None });
        }
        match request {
            Request::File(Access::Write, _) => self.check_writing(),
            _ => Ok(()),
        }
    }

    /// Whether a capability is of any use in this mode.
    pub fn admits(&self, capability: &Capability) -> Result<(), Refusal> {
        match capability {
            Capability::Write(_) => self.check_writing(),
            Capability::Read(_) | Capability::Run(_) => Ok(()),
        }
    }

    /// Whether some tool could be let read this resolved path.
    pub fn is_within_reach(&self, path: &Path) -> bool {
        self.check_place(Access::Read, path).is_ok()
    }

    /// The folders that a process may reach for such a tool. Kernels enforce subtrees and not
    /// globs, so any other scope rounds down to nothing.
    pub fn subtrees(&self, held: &[Capability], access: Access) -> Vec<PathBuf> {
        let scopes = held.iter().filter_map(|capability| scope(capability, access));
        let subtrees = scopes.filter_map(|scope| scope.subtree(&self.workspace));
        subtrees.filter(|top| self.decide(held, Request::File(access, top)).is_ok()).collect()
    }

    fn covers(&self, capability: &Capability, request: Request<'_>) -> bool {
        match (request, capability) {
            (Request::File(access, path), _) => {
                scope(capability, access).is_some_and(|scope| scope.covers(&self.workspace, path))
            }
            (Request::Enter(folder), Capability::Read(scope)) => scope.reaches_into(&self.workspace, folder),
            (Request::Program(argv), Capability::Run(prefix)) => argv.starts_with(prefix),
            // Whatever its first words, a script can go on to run anything.
            (Request::Script(_), Capability::Run(prefix)) => prefix.is_empty(),
            _ => false,
        }
    }

    fn check_place(&self, access: Access, path: &Path) -> Result<(), Refusal> {
        let protected = |reason| Err(Refusal { by: DeniedBy::Protection, reason, remedy: None });
        let Ok(relative) = path.strip_prefix(&self.workspace) else {
            let remedy = Some("choose a workspace that contains it with -w");
            return Err(Refusal { by: DeniedBy::Workspace, reason: "it is outside the workspace", remedy });
        };
        if self.private.iter().any(|private| path.starts_with(private)) {
            return protected("it holds Reeve's own data");
        }
        if access == Access::Write && (is_control_file(relative) || self.guarded.iter().any(|file| file == path)) {
            return protected("it controls what git or Reeve runs, so only the user may change it");
        }
        Ok(())
    }

    fn check_writing(&self) -> Result<(), Refusal> {
        match self.mode {
            Mode::Auto => Ok(()),
            Mode::ReadOnly => Err(Refusal {
                by: DeniedBy::Mode,
                reason: "this run is read-only. Describe the change in your answer instead",
                remedy: Some("run again with --allow-write"),
            }),
        }
    }
}

fn scope(capability: &Capability, access: Access) -> Option<&Scope> {
    match (capability, access) {
        (Capability::Read(scope), Access::Read) | (Capability::Write(scope), Access::Write) => Some(scope),
        _ => None,
    }
}

/// Much in `.git` can make git run code outside the sandbox (hooks, config, `commondir`, a rebase's
/// list), so file tools write none of it. Case is ignored, as some file systems ignore it.
fn is_control_file(relative: &Path) -> bool {
    relative.iter().any(|part| part.eq_ignore_ascii_case(".git") || part.eq_ignore_ascii_case(".reeve"))
}
