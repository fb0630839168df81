//! The user's own programs that Reeve starts for the model: MCP servers and hook commands.
//!
//! They need no approval. They are audited and not journalled, as they run outside turns too.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use reeve_config::ProgramFolder;
use reeve_policy::{Authority, Capability, Grant, Holder, Mode, PluginId, Rule, RuleOrigin, Verdict};
use reeve_types::Digest;
use tokio_util::sync::CancellationToken;

use crate::{Actor, Caller, Command, Error, ErrorKind, Gate, Pass, Pipes, Process, ProcessRequest, Result};

/// Far beyond any session, and within what a clock can count.
const FOR_EVER: Duration = Duration::from_hours(24 * 365 * 10);

pub struct Program {
    /// As the audit trail has it: `mcp:NAME` or `hook:NAME`.
    pub name: String,
    pub argv: Vec<String>,
    /// All that it gets, besides `PATH` and the few others that any program needs.
    pub variables: Vec<(String, String)>,
    /// With these it runs in the sandbox. Under a policy that needs one it does so anyway, and may only read.
    pub capabilities: Option<Vec<Capability>>,
    pub folder: ProgramFolder,
    /// What it is made of, which the sandbox lets it read.
    pub files: Vec<PathBuf>,
}

pub(crate) struct Started {
    /// It has all three pipes.
    pub process: Process,
    /// Once the process is dropped, finishing this gives what the sandbox refused it.
    pub pass: Pass,
}

impl Program {
    pub fn is_sandboxed(&self, authority: &Authority) -> bool {
        self.capabilities.is_some() || authority.require_sandbox().is_some()
    }

    /// `None` for the workspace.
    fn folder(&self, is_sandboxed: bool) -> Result<Option<PathBuf>> {
        let (folder, found) = match &self.folder {
            ProgramFolder::Given(folder) => (folder, folder.read_dir().map(drop)),
            ProgramFolder::Own(folder) if !is_sandboxed => (folder, std::fs::create_dir_all(folder)),
            _ => return Ok(None),
        };
        let unusable = |error| Error::new(ErrorKind::Io, format!("It cannot start in {}: {error}.", folder.display()));
        found.and_then(|()| folder.canonicalize()).map(Some).map_err(unusable)
    }

    fn holder(&self, is_sandboxed: bool) -> Holder {
        let plugin = PluginId { name: self.name.clone(), digest: None };
        if !is_sandboxed {
            return Holder { plugin, ..Holder::unbounded() };
        }
        let mut needs = self.capabilities.clone().unwrap_or_else(|| "read:**".parse().into_iter().collect());
        needs.retain(|need| matches!(need, Capability::Read(_) | Capability::Write(_) | Capability::Net(_)));
        needs.push(Capability::Run(Vec::new()));
        Holder { plugin, grant: Grant::of(needs.clone()), chosen: needs.clone(), needs, ..Holder::unbounded() }
    }
}

impl Gate {
    /// It is killed when `cancel` fires, or after `timeout`.
    /// `shown` is what goes on record in place of a command that may hold a secret.
    pub(crate) async fn start_program(
        self: &Arc<Self>,
        program: &Program,
        shown: Option<&str>,
        timeout: Option<Duration>,
        cancel: CancellationToken,
    ) -> Result<Started> {
        let mut authority = Authority { mode: Mode::Allow, ..(*self.standing_authority()).clone() };
        let is_sandboxed = program.is_sandboxed(&authority);
        // The user's rules on commands are for the model's, and only the sandbox can keep to the others.
        authority.rules.retain(|rule| {
            let is_on_commands = matches!(rule.capability, Capability::Run(_) | Capability::Unsandboxed(_));
            rule.origin == RuleOrigin::Policy || (is_sandboxed && !is_on_commands)
        });
        // No mode opens a private address, and the user has named those that are here.
        let hosts = program.capabilities.iter().flatten().filter(|capability| capability.names_a_place());
        authority.rules.extend(hosts.map(|host| Rule {
            verdict: Verdict::Allow,
            capability: host.clone(),
            origin: RuleOrigin::Config,
            source: format!("the capabilities of {}", program.name),
        }));
        authority.sandbox.readable.extend(program.files.iter().map(|file| (file.clone(), program.name.clone())));
        if is_sandboxed && self.enclosure().get().await.sandbox().is_none() {
            let message = "It is to run in the sandbox, and there is none; `reeve doctor` says how to get one.";
            return Err(Error::new(ErrorKind::Denied, message));
        }
        let caller = Caller {
            call_id: program.name.clone(),
            actor: Actor {
                name: program.name.clone(),
                digest: Digest::of(shown.map_or_else(|| program.argv.join("\0"), String::from)),
            },
            holder: program.holder(is_sandboxed).into(),
            state_owner: String::new(),
            reporter: Arc::new(drop),
        };
        let mut pass = Pass::new(self.clone(), caller, cancel);
        (pass.users_authority, pass.program_variables) = (Some(authority.into()), Some(program.variables.clone()));
        (pass.shown_command, pass.program_folder) = (shown.map(String::from), program.folder(is_sandboxed)?);
        let request = ProcessRequest {
            command: Command::Argv(program.argv.clone()),
            workdir: None,
            timeout: None,
            pipes: Pipes { stdin: true, merge_output: false, tty: false },
            unsandboxed: (!is_sandboxed).then(String::new),
            may_linger: false,
        };
        let mut process = pass.spawn(request).await?;
        process.set_timeout(timeout.unwrap_or(FOR_EVER));
        Ok(Started { process, pass })
    }
}
