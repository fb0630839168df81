//! Running commands.

mod confine;
pub(crate) mod git;
mod running;
mod sweep;

use std::collections::{HashMap, hash_map};
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use reeve_broker::files::{Kind, LastLink, Scanner, resolve};
use reeve_broker::process::Pipes;
use reeve_broker::sandbox::{Sandbox, shell};
use reeve_policy::{Authority, Decision, Script, Verdict};
use reeve_types::{Decider, Effect, Proposal};
use tempfile::TempDir;

use self::confine::Unconfined;
pub use self::running::{Exit, Process, ProcessEvent};
pub(crate) use self::sweep::SetAside;
use crate::pass::{from_home, interrupted};
use crate::subject::Subject;
use crate::{Error, ErrorKind, Gate, Pass, Result, lock};

const MAX_TIMEOUT: Duration = Duration::from_secs(600);
/// Just under Linux's limit for one argument.
const MAX_COMMAND_BYTES: usize = 120 << 10;
/// Nobody can answer a pager, an editor or a prompt. Git's editor accepts the message as it stands.
const WITHOUT_TERMINAL: [(&str, &str); 9] = [
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("TMPDIR", "/tmp"),
];

pub enum Command {
    Argv(Vec<String>),
    Script(String),
}

pub struct ProcessRequest {
    pub command: Command,
    pub workdir: Option<String>,
    pub timeout: Option<Duration>,
    pub pipes: Pipes,
}

/// What a session's commands share.
pub(crate) struct Commands {
    sandbox: Option<Sandbox>,
    /// Each plugin's `/tmp`. A shared one would let plugins pass data round their capabilities.
    temporary: Mutex<HashMap<String, TempDir>>,
    /// One for each set of globs that has been looked for.
    scanners: Mutex<HashMap<String, Scanner>>,
}

impl Commands {
    pub(crate) fn new(authority: &Authority, mut environment: Vec<(OsString, OsString)>) -> Self {
        environment.extend(WITHOUT_TERMINAL.map(|(name, value)| (name.into(), value.into())));
        let is_within_reach = |program: &Path| authority.reaches(reeve_policy::Access::Write, program);
        Self {
            sandbox: Sandbox::find(is_within_reach, environment),
            temporary: Mutex::default(),
            scanners: Mutex::default(),
        }
    }

    fn temporary_folder(&self, plugin: &str) -> io::Result<PathBuf> {
        let mut folders = lock(&self.temporary);
        let folder = match folders.entry(plugin.into()) {
            hash_map::Entry::Occupied(folder) => folder.into_mut(),
            hash_map::Entry::Vacant(slot) => slot.insert(
                tempfile::Builder::new().prefix("reeve-").permissions(PermissionsExt::from_mode(0o700)).tempdir()?,
            ),
        };
        Ok(folder.path().into())
    }
}

impl Gate {
    /// The name of what confines commands, if anything can.
    pub fn sandbox(&self) -> Option<&'static str> {
        self.commands.sandbox.as_ref().map(|_| "bubblewrap")
    }
}

impl Pass {
    pub async fn spawn(&mut self, request: ProcessRequest) -> Result<Process> {
        let (argv, script, text) = understand(request.command)?;
        let workdir = self.workdir(request.workdir.as_deref()).await?;
        let gate = self.gate.clone();
        let subject = Subject::command(&gate.authority(), &self.caller.holder, script, text.clone(), &workdir);
        let mut decision = self.screen(&subject)?;
        let Some(sandbox) = &gate.commands.sandbox else {
            let reason = "there is no sandbox to run commands in. Do what you can without them, and tell the user";
            return Err(
                self.refuse(&subject, &Decision::deny(Decider::Sandbox, reason).with_remedy("install bubblewrap"))
            );
        };
        if decision.verdict == Verdict::Ask {
            let proposal = Proposal::Command { command: text.clone(), workdir: workdir.to_string_lossy().into() };
            decision = self.approve(&[(&subject, decision)], proposal).await?;
        }

        let failed = |error| Error::new(ErrorKind::Io, format!("The command could not be started: {error}."));
        let can_write = matches!(subject, Subject::Command { can_write: true, .. });
        let (confinement, sweep) = self.confine(can_write).await.map_err(|problem| match problem {
            Unconfined::Interrupted => interrupted(),
            Unconfined::Io(error) => failed(error),
            Unconfined::TooManyMasks => {
                let refusal =
                    Decision::deny(Decider::Sandbox, "too many files match rules for the sandbox to mask each of them");
                self.refuse(&subject, &refusal.with_remedy("name their folders in the rules, in place of a glob"))
            }
        })?;
        let effect = Effect::Command { command: text, workdir: gate.display(&workdir), can_write };
        let journalled = self.journal(&[(&subject, decision)], effect, Vec::new())?;
        match sandbox.spawn(&confinement, &workdir, &argv, &request.pipes) {
            Ok(child) => {
                let timeout = request.timeout.map_or(MAX_TIMEOUT, |timeout| timeout.min(MAX_TIMEOUT));
                Ok(Process::new(child, timeout, self.cancel.clone(), journalled, sweep))
            }
            Err(error) => {
                journalled.conclude("failed".into());
                Err(failed(error))
            }
        }
    }

    async fn workdir(&mut self, path: Option<&str>) -> Result<PathBuf> {
        let Some(path) = path else { return Ok(self.gate.workspace.clone()) };
        match self.stat(path).await? {
            folder if folder.kind == Kind::Directory => Ok(folder.path),
            _ => Err(Error::invalid(format!("{path} is not a folder, so nothing can run in it."))),
        }
    }
}

/// What to execute, what to judge, and what to show.
fn understand(command: Command) -> Result<(Vec<String>, Script, String)> {
    let words = match &command {
        Command::Argv(argv) => &argv[..],
        Command::Script(script) => std::slice::from_ref(script),
    };
    if words.is_empty() || words.iter().any(|word| word.contains('\0')) {
        return Err(Error::invalid("A command needs a program to run, and cannot contain a NUL."));
    }
    if words.iter().map(|word| word.len() + 1).sum::<usize>() > MAX_COMMAND_BYTES {
        return Err(Error::invalid("The command is too long. Put it in a file, and run the file."));
    }
    Ok(match command {
        Command::Argv(argv) => {
            let (script, text) =
                (Script::from_argv(&argv), shlex::try_join(argv.iter().map(String::as_str)).unwrap_or_default());
            (argv, script, text)
        }
        Command::Script(text) => (vec![shell().into(), "-c".into(), text.clone()], Script::parse(&text), text),
    })
}

/// Whether the script deletes, with all beneath it, a folder of the work, a home folder or `/`.
pub(crate) fn destroys_a_root(authority: &Authority, script: &Script, workdir: &Path) -> bool {
    let follow = |base: &Path, path: &Path| {
        let spelled = path.to_string_lossy();
        // `~name` is somebody's home.
        let spelled = if spelled.starts_with('~') && !spelled.contains('/') { "~" } else { &spelled };
        resolve(base, &from_home(spelled), LastLink::Follow).ok()
    };
    let is_root = |target: PathBuf| {
        let is_home =
            target.parent().is_some_and(|parent| parent == Path::new("/home")) || target == Path::new("/home");
        is_home
            || authority
                .work_folders()
                .map(PathBuf::from)
                .chain(reeve_config::user_home())
                .any(|root| root.starts_with(&target))
    };
    script.recursive_deletes().iter().any(|(folder, path)| {
        // After a `cd` that fails, the script is still where it was.
        let base = follow(workdir, folder).filter(|base| base.is_dir()).unwrap_or(workdir.into());
        follow(&base, path).is_some_and(is_root)
    })
}
