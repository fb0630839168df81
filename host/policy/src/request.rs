//! One effect, and the matcher that holds it against capabilities.

use std::path::Path;

use crate::{Authority, Capability, Endpoint, FolderKind, Scope, Script};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
}

impl Access {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
        }
    }
}

/// An effect. Paths are absolute, with `..` and links resolved.
#[derive(Clone, Copy, Debug)]
pub enum Request<'a> {
    File(Access, &'a Path),
    /// Looking into a folder. What is found there is judged separately.
    Enter(&'a Path),
    /// A command in the sandbox. One that cannot act is kept from writing and from the listed hosts.
    Command {
        script: &'a Script,
        can_act: bool,
    },
    Unsandboxed(&'a Script),
    /// A connection that such a command makes.
    Connect {
        endpoint: &'a Endpoint,
        can_act: bool,
    },
    /// Calling a tool at all.
    Tool(&'a str),
    /// Any other effect, written as the capability that it takes.
    Other(&'a Capability),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// The command's text does not tell.
    Maybe,
    Yes,
}

impl Capability {
    pub fn scope(&self, access: Access) -> Option<&Scope> {
        match (self, access) {
            (Self::Read(scope), Access::Read) | (Self::Write(scope), Access::Write) => Some(scope),
            _ => None,
        }
    }
}

/// The command prefixes among `capabilities` that bear on `request`.
pub(crate) fn prefixes<'a>(
    capabilities: impl Iterator<Item = &'a Capability>,
    request: Request<'_>,
) -> Vec<&'a [String]> {
    let prefix = |capability: &'a Capability| match (capability, request) {
        (Capability::Run(prefix), Request::Command { .. })
        | (Capability::Unsandboxed(prefix), Request::Unsandboxed(_)) => Some(&prefix[..]),
        _ => None,
    };
    capabilities.filter_map(prefix).collect()
}

impl Authority {
    /// Whether `capabilities` together certainly cover `request`.
    pub fn covers<'a>(&self, capabilities: impl IntoIterator<Item = &'a Capability>, request: Request<'_>) -> bool {
        let mut capabilities = capabilities.into_iter();
        match request {
            Request::File(access, path) => self.some_scope(capabilities, access, path, Scope::covers),
            Request::Enter(folder) => self.some_scope(capabilities, Access::Read, folder, Scope::reaches_into),
            Request::Command { script, .. } | Request::Unsandboxed(script) => {
                let prefixes = prefixes(capabilities, request);
                !prefixes.is_empty() && script.is_covered_by(&prefixes)
            }
            Request::Tool(tool) => {
                capabilities.any(|capability| matches!(capability, Capability::Tool(name) if name.matches(tool)))
            }
            Request::Connect { endpoint, .. } => {
                capabilities.any(|capability| endpoint.spellings().iter().any(|own| capability.includes(own)))
            }
            Request::Other(wanted) => capabilities.any(|capability| capability.includes(wanted)),
        }
    }

    fn some_scope<'a>(
        &self,
        capabilities: impl Iterator<Item = &'a Capability>,
        access: Access,
        path: &Path,
        test: fn(&Scope, &Path) -> bool,
    ) -> bool {
        let relative = self.base_of(path).and_then(|base| path.strip_prefix(base).ok());
        let mut scopes = capabilities.filter_map(|capability| capability.scope(access));
        scopes.any(
            |scope| {
                if scope.is_absolute() { test(scope, path) } else { relative.is_some_and(|path| test(scope, path)) }
            },
        )
    }

    /// Whether `capability`, as something forbidden, bears on `request`.
    pub(crate) fn touches(&self, capability: &Capability, request: Request<'_>) -> Match {
        let is_so = match (capability, request) {
            (_, Request::File(access, path)) => {
                capability.scope(access).is_some_and(|scope| self.encloses([scope], path))
            }
            (Capability::Read(scope), Request::Enter(folder)) => self.encloses([scope], folder),
            // What may not run in the sandbox may not run outside it.
            (Capability::Run(prefix), Request::Command { script, .. } | Request::Unsandboxed(script))
            | (Capability::Unsandboxed(prefix), Request::Unsandboxed(script)) => return script.touches(prefix),
            (Capability::Tool(name), Request::Tool(tool)) => name.matches(tool),
            (_, Request::Connect { endpoint, .. }) => endpoint.spellings().iter().any(|own| capability.overlaps(own)),
            (_, Request::Other(wanted)) => capability.overlaps(wanted),
            _ => false,
        };
        if is_so { Match::Yes } else { Match::No }
    }

    /// A relative scope forbids from every folder, so that adding one can uncover nothing.
    pub fn encloses<'a>(&self, scopes: impl IntoIterator<Item = &'a Scope>, path: &Path) -> bool {
        let Some(text) = path.to_str() else { return scopes.into_iter().any(|scope| self.is_within(scope, path)) };
        scopes.into_iter().any(|scope| scope.could_enclose(text) && self.is_within(scope, path))
    }

    fn is_within(&self, scope: &Scope, path: &Path) -> bool {
        if scope.is_absolute() {
            return scope.encloses(path);
        }
        let mut relatives = self.folders.iter().filter_map(|folder| path.strip_prefix(&folder.path).ok()).peekable();
        match relatives.peek() {
            Some(_) => relatives.any(|relative| scope.encloses(relative)),
            None => scope.as_str().starts_with("**") && scope.encloses(path.strip_prefix("/").unwrap_or(path)),
        }
    }

    /// What a relative scope that allows is relative to: the workspace, else the outermost folder.
    pub(crate) fn base_of(&self, path: &Path) -> Option<&Path> {
        let around = self.folders.iter().filter(|folder| path.starts_with(&folder.path));
        around
            .min_by_key(|folder| (folder.kind != FolderKind::Workspace, folder.path.as_os_str().len()))
            .map(|folder| &*folder.path)
    }
}
