//! Sandboxed commands, within the tool's `run:` capabilities.
//!
//! ```no_run
//! # fn example() -> reeve_plugin::Result<()> {
//! let log = reeve_plugin::process::run(["git", "log", "-5", "--oneline"])?;
//! if log.is_success() {
//!     let newest = log.stdout.lines().next();
//! }
//! # Ok(())
//! # }
//! ```

pub use crate::bindings::tool::reeve::plugin::process::{
    Blocked, Child, Command, Error, ErrorKind, Event, Exit, Request, spawn,
};

/// Of each output, with room to work on it within an instance's memory.
const MAX_OUTPUT_BYTES: usize = 16 << 20;

/// A command that has ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished {
    /// How it ended.
    pub exit: Exit,
    /// Its first 16 MiB of standard output, as UTF-8.
    pub stdout: String,
    /// The same of standard error, and then a line for each thing that the sandbox kept it from.
    pub stderr: String,
}

impl Finished {
    /// Whether its exit code is 0.
    pub fn is_success(&self) -> bool {
        self.exit == Exit::Code(0)
    }
}

/// Runs a program in the workspace, with no shell, and waits for its end. [`spawn`] gives more control.
pub fn run(argv: impl IntoIterator<Item = impl Into<String>>) -> Result<Finished, Error> {
    let command = Command::Argv(argv.into_iter().map(Into::into).collect());
    let child = spawn(&Request { merge_output: false, ..Request::new(command) })?;
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let keep = |kept: &mut Vec<u8>, bytes: &[u8]| kept.extend(bytes.iter().take(MAX_OUTPUT_BYTES - kept.len()));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
    loop {
        match child.next(None) {
            Event::Stdout(bytes) => keep(&mut stdout, &bytes),
            Event::Stderr(bytes) => keep(&mut stderr, &bytes),
            Event::Blocked(blocked) => keep(&mut stderr, format!("\n{}", blocked.what.join("\n")).as_bytes()),
            Event::Exited(exit) => return Ok(Finished { exit, stdout: text(&stdout), stderr: text(&stderr) }),
            _ => {}
        }
    }
}

impl Request {
    /// Runs `command` in the workspace, with empty input and both outputs as one stream.
    pub fn new(command: Command) -> Self {
        Self {
            command,
            workdir: None,
            timeout_ms: None,
            stdin: false,
            merge_output: true,
            tty: false,
            unsandboxed: None,
            linger: false,
            extra: None,
        }
    }
}
