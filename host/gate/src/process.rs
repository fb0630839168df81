//! Running commands.

use std::collections::hash_map;
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reeve_broker::files::{Kind, LastLink};
use reeve_broker::process::{Child, Output, Pipes};
use reeve_broker::sandbox::{Confinement, shell};
use reeve_policy::{Access, Refusal, Request};
use reeve_types::{DeniedBy, Effect};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::pass::Journalled;
use crate::{Error, ErrorKind, Pass, Result, lock};

const MAX_TIMEOUT: Duration = Duration::from_secs(600);
/// Just under Linux's limit for one argument.
const MAX_COMMAND_BYTES: usize = 120 << 10;
/// In a writable workspace, these decide what runs later outside the sandbox.
const GUARDED: [&str; 3] = [".git/hooks", ".git/config", ".reeve"];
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

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Code(i32),
    TimedOut,
    Killed,
    Interrupted,
}

pub enum ProcessEvent {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Exited(Exit),
}

pub(crate) fn without_terminal(mut environment: Vec<(OsString, OsString)>) -> Vec<(OsString, OsString)> {
    environment.extend(WITHOUT_TERMINAL.map(|(name, value)| (name.into(), value.into())));
    environment
}

impl Pass {
    pub fn spawn(&mut self, request: ProcessRequest) -> Result<Process> {
        let argv = self.authorise_command(request.command)?;
        let gate = self.gate.clone();
        let Some(sandbox) = &gate.sandbox else {
            let reason = "there is no sandbox to run commands in. Do what you can without them, and tell the user";
            let refusal = Refusal { by: DeniedBy::Sandbox, reason, remedy: Some("install bubblewrap") };
            return Err(self.refuse("run commands", "run:*".into(), &refusal));
        };
        let workdir = self.workdir(request.workdir.as_deref())?;
        let failed = |error| Error::new(ErrorKind::Io, format!("The command could not be started: {error}."));
        let confinement = self.confinement().map_err(failed)?;

        let journalled = self.journal(Effect::Command { argv: argv.clone(), workdir: gate.display(&workdir) })?;
        match sandbox.spawn(&confinement, &workdir, &argv, &request.pipes) {
            Ok(child) => Ok(Process {
                child,
                deadline: Instant::now() + request.timeout.map_or(MAX_TIMEOUT, |timeout| timeout.min(MAX_TIMEOUT)),
                cancel: self.cancel.clone(),
                stopped: None,
                journalled: Some(journalled),
            }),
            Err(error) => {
                journalled.conclude(format!("failed: {error}"));
                Err(failed(error))
            }
        }
    }

    fn authorise_command(&mut self, command: Command) -> Result<Vec<String>> {
        let argv = match command {
            Command::Argv(argv) => self.authorise(Request::Program(&argv), &argv.join(" ")).map(|()| argv)?,
            Command::Script(script) => {
                self.authorise(Request::Script(&script), &script)?;
                vec![shell().into(), "-c".into(), script]
            }
        };
        if argv.is_empty() || argv.iter().any(|word| word.contains('\0')) {
            return Err(Error::invalid("A command needs a program to run, and cannot contain a NUL."));
        }
        if argv.iter().map(|word| word.len() + 1).sum::<usize>() > MAX_COMMAND_BYTES {
            return Err(Error::invalid("The command is too long. Put it in a file, and run the file."));
        }
        Ok(argv)
    }

    fn workdir(&mut self, path: Option<&str>) -> Result<PathBuf> {
        let Some(path) = path else { return Ok(self.gate.root.path().into()) };
        match self.stat(path)? {
            folder if folder.kind == Kind::Directory => Ok(folder.path),
            _ => Err(Error::invalid(format!("{path} is not a folder, so nothing can run in it."))),
        }
    }

    fn confinement(&self) -> io::Result<Confinement> {
        let (authority, root) = (&self.gate.authority, &self.gate.root);
        // A mount follows links, so only what is reached without any may be mounted.
        let is = |path: &Path, kind| root.stat(path).is_ok_and(|entry| entry.kind == kind);
        let folders = |access| {
            let subtrees = authority.subtrees(&self.caller.capabilities, access);
            subtrees.into_iter().filter(|path| is(path, Kind::Directory)).collect::<Vec<_>>()
        };
        let readable = folders(Access::Read);
        // A writable mount can be read as well.
        let writable =
            folders(Access::Write).into_iter().filter(|path| readable.iter().any(|top| path.starts_with(top)));
        let guarded = GUARDED.iter().filter_map(|path| self.resolve(path, LastLink::Follow).ok());
        let git_pointer = Some(root.path().join(".git")).filter(|path| is(path, Kind::File));
        Ok(Confinement {
            workspace: root.path().into(),
            writable: writable.collect(),
            readable,
            read_only: guarded
                .filter(|path| root.stat(path).is_ok())
                .chain(git_pointer)
                .chain(authority.guarded.clone())
                .collect(),
            hidden: authority.private.clone(),
            temporary: self.temporary_folder()?,
        })
    }

    fn temporary_folder(&self) -> io::Result<PathBuf> {
        let mut folders = lock(&self.gate.temporary);
        let folder = match folders.entry(self.caller.plugin.clone()) {
            hash_map::Entry::Occupied(folder) => folder.into_mut(),
            hash_map::Entry::Vacant(slot) => slot.insert(
                tempfile::Builder::new().prefix("reeve-").permissions(PermissionsExt::from_mode(0o700)).tempdir()?,
            ),
        };
        Ok(folder.path().into())
    }
}

/// A running command. Dropping it kills the command.
pub struct Process {
    child: Child,
    deadline: Instant,
    cancel: CancellationToken,
    /// Why it was killed.
    stopped: Option<Exit>,
    journalled: Option<Journalled>,
}

impl Process {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.child.write(bytes).map_err(|error| Error::invalid(format!("The command cannot take input: {error}.")))
    }

    pub fn close_stdin(&mut self) {
        self.child.close_stdin();
    }

    pub fn kill(&mut self) {
        self.stop(Exit::Killed);
    }

    /// Safe to cancel: nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> ProcessEvent {
        loop {
            let is_running = self.stopped.is_none() && !self.child.has_exited();
            tokio::select! {
                biased;
                () = self.cancel.cancelled(), if is_running => self.stop(Exit::Interrupted),
                () = sleep_until(self.deadline), if is_running => self.stop(Exit::TimedOut),
                output = self.child.next() => return match output {
                    Output::Stdout(bytes) => ProcessEvent::Stdout(bytes),
                    Output::Stderr(bytes) => ProcessEvent::Stderr(bytes),
                    Output::Exited(code) => ProcessEvent::Exited(self.conclude(Exit::Code(code))),
                },
            }
        }
    }

    fn stop(&mut self, reason: Exit) {
        if !self.child.has_exited() {
            self.child.kill();
            self.stopped.get_or_insert(reason);
        }
    }

    fn conclude(&mut self, otherwise: Exit) -> Exit {
        let exit = self.stopped.unwrap_or(otherwise);
        if let Some(journalled) = self.journalled.take() {
            journalled.conclude(match exit {
                Exit::Code(code) => format!("exit {code}"),
                Exit::TimedOut => "timed out".into(),
                Exit::Killed => "killed".into(),
                Exit::Interrupted => "interrupted".into(),
            });
        }
        exit
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.conclude(Exit::Killed);
    }
}
