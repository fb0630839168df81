//! A child process and its pipes.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::Receiver;
use tokio::process::{ChildStdin, Command};
use tokio::time::{Instant, sleep_until};

/// What a pipe holds by default.
const READ_BYTES: usize = 64 << 10;
/// Bounds what a child that never reads can make the host hold.
const MAX_QUEUED_INPUT_BYTES: usize = 16 << 20;
/// The pipes close as the sandbox ends. This is in case something still holds one open.
const DRAIN_TIME: Duration = Duration::from_millis(500);

pub struct Pipes {
    pub stdin: bool,
    pub merge_output: bool,
}

pub enum Output {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    /// The exit code, after the last of the output.
    Exited(i32),
}

/// Dropping it kills its process group.
pub struct Child {
    process: tokio::process::Child,
    stdout: Option<Receiver>,
    stderr: Option<Receiver>,
    stdin: Option<ChildStdin>,
    input: VecDeque<u8>,
    is_input_ended: bool,
    /// The exit code, and when to stop waiting for more output.
    exit: Option<(i32, Instant)>,
}

impl Child {
    pub(crate) fn spawn(argv: &[OsString], environment: &[(OsString, OsString)], pipes: &Pipes) -> io::Result<Self> {
        let (program, arguments) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let (stdout, stdout_end) = io::pipe()?;
        let (stderr, stderr_end) = if pipes.merge_output {
            (None, stdout_end.try_clone()?)
        } else {
            io::pipe().map(|(reader, writer)| (Some(reader), writer))?
        };
        let receiver = |reader: io::PipeReader| Receiver::from_owned_fd(reader.into());
        let (stdout, stderr) = (Some(receiver(stdout)?), stderr.map(receiver).transpose()?);
        let mut process = Command::new(program)
            .args(arguments)
            .env_clear()
            .envs(environment.iter().map(|(name, value)| (name, value)))
            .stdin(if pipes.stdin { Stdio::piped() } else { Stdio::null() })
            .stdout(stdout_end)
            .stderr(stderr_end)
            .process_group(0)
            .spawn()?;
        let stdin = process.stdin.take();
        Ok(Self { process, stdout, stderr, stdin, input: VecDeque::new(), is_input_ended: false, exit: None })
    }

    /// Queues input, which flows while [`Child::next`] waits.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.stdin.is_none() || self.is_input_ended {
            return Err(io::Error::new(io::ErrorKind::BrokenPipe, "its standard input is closed"));
        }
        if self.input.len() + bytes.len() > MAX_QUEUED_INPUT_BYTES {
            return Err(io::Error::other("too much input is waiting for it to read"));
        }
        // What fits in the pipe goes now, so that the child need not wait for a call to `next`.
        let is_first = self.input.is_empty();
        let written = self.stdin.as_ref().filter(|_| is_first).and_then(|stdin| rustix::io::write(stdin, bytes).ok());
        self.input.extend(&bytes[written.unwrap_or(0)..]);
        Ok(())
    }

    pub fn close_stdin(&mut self) {
        self.is_input_ended = true;
    }

    pub(crate) fn is_running(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    pub fn has_exited(&self) -> bool {
        self.exit.is_some()
    }

    /// Safe to cancel: nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Output {
        loop {
            if self.is_input_ended && self.input.is_empty() {
                self.stdin = None;
            }
            let drained_by = match self.exit {
                Some((code, _)) if self.stdout.is_none() && self.stderr.is_none() => return Output::Exited(code),
                Some((_, deadline)) => deadline,
                None => Instant::now(),
            };
            tokio::select! {
                biased;
                status = self.process.wait(), if self.exit.is_none() => {
                    let code = status.ok().and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
                    self.exit = Some((code.unwrap_or(-1), Instant::now() + DRAIN_TIME));
                }
                () = feed(&mut self.stdin, &mut self.input) => {}
                bytes = read(&mut self.stderr) => if !bytes.is_empty() { return Output::Stderr(bytes) },
                bytes = read(&mut self.stdout) => if !bytes.is_empty() { return Output::Stdout(bytes) },
                () = sleep_until(drained_by), if self.exit.is_some() => (self.stdout, self.stderr) = (None, None),
            }
        }
    }

    pub fn kill(&self) {
        // There is no id once the child is reaped, when the number may be another's.
        if let Some(group) = self.process.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Gives nothing, once, when the pipe closes.
async fn read(pipe: &mut Option<Receiver>) -> Vec<u8> {
    let Some(receiver) = pipe else { return std::future::pending().await };
    let mut bytes = Vec::with_capacity(READ_BYTES);
    if !matches!(receiver.read_buf(&mut bytes).await, Ok(1..)) {
        *pipe = None;
    }
    bytes
}

async fn feed(pipe: &mut Option<ChildStdin>, input: &mut VecDeque<u8>) {
    let Some(stdin) = pipe.as_mut().filter(|_| !input.is_empty()) else { return std::future::pending().await };
    match stdin.write(input.as_slices().0).await {
        Ok(written) => drop(input.drain(..written)),
        Err(_) => *pipe = None,
    }
}
