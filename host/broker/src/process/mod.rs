//! A command and its pipes.

pub(crate) mod descriptors;
pub(crate) mod keeper;
pub(crate) mod terminal;

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::time::{Instant, sleep_until};

use self::keeper::Keeper;

/// What a pipe holds by default.
const READ_BYTES: usize = 64 << 10;
/// Bounds what a child that never reads can make the host hold.
const MAX_QUEUED_INPUT_BYTES: usize = 16 << 20;
/// How long what a command leaves behind has to finish its output, as the `tee` of `> >(tee log)` must.
const DRAIN_TIME: Duration = Duration::from_millis(200);
/// Nobody reads what is left running. Pausing keeps one that only prints from using a whole core.
const DISCARD_PAUSE: Duration = Duration::from_millis(100);
/// As a shell reports SIGKILL.
const KILLED: i32 = 137;

#[derive(Clone, Copy, PartialEq)]
pub struct Pipes {
    pub stdin: bool,
    pub merge_output: bool,
    /// A terminal of its own takes the place of all three pipes.
    pub tty: bool,
}

impl Pipes {
    /// No input, and both outputs as one.
    pub const MERGED: Self = Self { stdin: false, merge_output: true, tty: false };

    /// Gives our ends of its input, its output and its errors.
    fn attach(self, command: &mut Command) -> io::Result<[Option<OwnedFd>; 3]> {
        let (stdout, stdout_end) = io::pipe()?;
        let (stderr, stderr_end) = if self.merge_output {
            (None, stdout_end.try_clone()?)
        } else {
            io::pipe().map(|(reader, writer)| (Some(reader), writer))?
        };
        let (stdin_end, stdin) = self.stdin.then(io::pipe).transpose()?.unzip();
        command.stdin(stdin_end.map_or(Stdio::null(), Stdio::from)).stdout(stdout_end).stderr(stderr_end);
        Ok([stdin.map(OwnedFd::from), Some(stdout.into()), stderr.map(OwnedFd::from)])
    }
}

/// A command that is ready to start.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub argv: &'a [String],
    pub workdir: &'a Path,
    /// All that it gets.
    pub environment: &'a [(OsString, OsString)],
    pub pipes: Pipes,
}

impl Launch<'_> {
    pub(crate) fn command(&self, argv: &[impl AsRef<OsStr>]) -> io::Result<Command> {
        let (program, arguments) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.workdir).env_clear().envs(self.environment.iter().cloned());
        Ok(command)
    }
}

pub enum Output {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    /// The exit code, after the last of the output.
    Exited(i32),
}

/// Dropping it kills the command and all that it started.
pub struct Child {
    line: UnixStream,
    pub(crate) keeper: Keeper,
    has_processes: bool,
    stdout: Option<Receiver>,
    stderr: Option<Receiver>,
    stdin: Option<Sender>,
    input: VecDeque<u8>,
    is_input_ended: bool,
    has_terminal: bool,
    /// The exit code, and when to stop waiting for more output.
    exit: Option<(i32, Instant)>,
    /// Reads to be made after that time, which is enough to empty pipes that were full by then.
    late_reads: u32,
}

/// What a command left running. Dropping it kills that.
pub struct Leftovers(Keeper);

impl Leftovers {
    pub fn are_running(&self) -> bool {
        self.0.has_processes()
    }
}

#[allow(unsafe_code)]
impl Child {
    /// Starts it with all the user's own authority.
    pub fn unconfined(launch: Launch<'_>) -> io::Result<Self> {
        let pipes = launch.pipes;
        // SAFETY: it makes one system call at most.
        unsafe { Self::spawn(launch.command(launch.argv)?, pipes, move |_| terminal::take_control(pipes)) }
    }

    /// # Safety
    ///
    /// As for [`Keeper::spawn`].
    pub(crate) unsafe fn spawn(
        mut command: Command,
        pipes: Pipes,
        enter: impl Fn(BorrowedFd<'_>) -> io::Result<()> + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let [stdin, stdout, stderr] =
            if pipes.tty { terminal::attach(&mut command)? } else { pipes.attach(&mut command)? };
        // SAFETY: the caller answers for `enter`.
        let keeper = unsafe { Keeper::spawn(command, enter) }?;
        keeper.line.set_nonblocking(true)?;
        // A terminal is no pipe, and is read and written like one.
        let unblocked = |end: OwnedFd| Ok::<_, io::Error>(rustix::io::ioctl_fionbio(&end, true).map(|()| end)?);
        let receiver = |end| Receiver::from_owned_fd_unchecked(unblocked(end)?);
        Ok(Self {
            line: UnixStream::from_std(keeper.line.try_clone()?)?,
            keeper,
            has_processes: true,
            stdout: stdout.map(receiver).transpose()?,
            stderr: stderr.map(receiver).transpose()?,
            stdin: stdin.map(|end| Sender::from_owned_fd_unchecked(unblocked(end)?)).transpose()?,
            input: VecDeque::new(),
            is_input_ended: false,
            has_terminal: pipes.tty,
            exit: None,
            late_reads: 4,
        })
    }
}

impl Child {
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
        if self.has_terminal {
            let _ = self.write(terminal::END_OF_INPUT);
        } else {
            self.is_input_ended = true;
        }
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
            let is_over = !self.has_processes && self.stdout.is_none() && self.stderr.is_none();
            let drained_by = match self.exit {
                Some((code, _)) if is_over || self.late_reads == 0 => return Output::Exited(code),
                Some((_, deadline)) => deadline,
                None => Instant::now(),
            };
            let output = tokio::select! {
                biased;
                code = self.line.read_u8(), if self.has_processes => {
                    self.has_processes = code.is_ok();
                    self.exit.get_or_insert((code.map_or(KILLED, i32::from), Instant::now() + DRAIN_TIME));
                    None
                }
                () = feed(&mut self.stdin, &mut self.input) => None,
                bytes = read(&mut self.stderr) => bytes.map(Output::Stderr),
                bytes = read(&mut self.stdout) => bytes.map(Output::Stdout),
                () = sleep_until(drained_by), if self.exit.is_some() => {
                    self.late_reads = 0;
                    None
                }
            };
            if let Some(output) = output {
                self.late_reads -= u32::from(self.exit.is_some_and(|(_, deadline)| deadline < Instant::now()));
                return output;
            }
        }
    }

    /// Kills it and all that it started. Its remaining output can still be read.
    pub fn kill(&self) {
        self.keeper.kill_all();
    }

    /// What is still running now that the command has ended.
    pub fn into_leftovers(self) -> Option<Leftovers> {
        let leftovers = Some(Leftovers(self.keeper)).filter(Leftovers::are_running)?;
        // A closed pipe would kill a server at its next line of log.
        for mut pipe in [self.stdout, self.stderr].into_iter().filter(Option::is_some) {
            tokio::spawn(async move {
                while read(&mut pipe).await.is_some() {
                    tokio::time::sleep(DISCARD_PAUSE).await;
                }
            });
        }
        Some(leftovers)
    }
}

/// Gives `None`, once, when the pipe closes.
async fn read(pipe: &mut Option<Receiver>) -> Option<Vec<u8>> {
    let Some(receiver) = pipe else { return std::future::pending().await };
    let mut bytes = Vec::with_capacity(READ_BYTES);
    if !matches!(receiver.read_buf(&mut bytes).await, Ok(1..)) {
        *pipe = None;
    }
    pipe.is_some().then_some(bytes)
}

async fn feed(pipe: &mut Option<Sender>, input: &mut VecDeque<u8>) {
    let Some(stdin) = pipe.as_mut().filter(|_| !input.is_empty()) else { return std::future::pending().await };
    match stdin.write(input.as_slices().0).await {
        Ok(written) => drop(input.drain(..written)),
        Err(_) => *pipe = None,
    }
}
