//! Runs a program, and finds the peak memory of the largest process that came of it.
//!
//! A child begins with its parent's peak, and the benchmark can be larger than what it measures. So a fresh copy of
//! the benchmark, which stays small, stands between the two.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, waitpid};

const NAME: &str = "bench-launcher";
/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Finished {
    /// Just before `exec`.
    pub started: Instant,
    pub status: ExitStatus,
    pub peak_mib: f64,
    /// Both streams.
    pub output: String,
}

/// The program gets no input, and no variable but those that `command` sets.
pub fn run(command: &Command, log: &Path) -> Result<Finished> {
    let mut launcher = Command::new(env::current_exe()?);
    launcher.arg0(NAME).arg(command.get_program()).args(command.get_args());
    launcher.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    launcher.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    let mut launcher = launcher.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(log)?).spawn()?;

    let mut said = BufReader::new(launcher.stdout.take().context("no pipe")?).lines();
    said.next().context("the launcher did not start")??;
    let started = Instant::now();
    drop(launcher.stdin.take());
    let (peak_kib, status) = (said.next(), launcher.wait()?);
    let output = String::from_utf8_lossy(&fs::read(log)?).into_owned();
    let peak_kib: f64 = peak_kib.with_context(|| format!("{command:?} did not run: {output}"))??.parse()?;
    Ok(Finished { started, status, peak_mib: peak_kib / 1024.0, output })
}

pub fn is_this_process() -> bool {
    env::args_os().next().is_some_and(|name| name == NAME)
}

/// Prints a line when it is ready, starts the program when its input closes, and then prints the peak in KiB.
pub fn main() -> Result<ExitCode> {
    set_child_subreaper(Some(getpid()))?;
    let mut command = Command::new(env::args_os().nth(1).context("no program")?);
    command.args(env::args_os().skip(2)).stdin(Stdio::null()).stdout(io::stderr());
    writeln!(io::stdout())?;
    io::stdin().read_to_end(&mut Vec::new())?;

    let mut child = command.spawn()?;
    let pid = Pid::from_child(&child);
    thread::spawn(move || {
        thread::sleep(PATIENCE);
        eprintln!("It has not ended after {PATIENCE:?}.");
        kill_process(pid, Signal::KILL)
    });
    let status = child.wait()?;
    end_orphans()?;
    writeln!(io::stdout(), "{}", children_peak_kib()?)?;
    Ok(status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

/// What a program leaves running counts as its memory, and must not slow the next.
fn end_orphans() -> Result<()> {
    let list = format!("/proc/self/task/{}/children", std::process::id());
    while let Some(orphan) = fs::read_to_string(&list)?.split_whitespace().next() {
        let orphan = Pid::from_raw(orphan.parse()?).context("no such process")?;
        kill_process(orphan, Signal::KILL)?;
        waitpid(Some(orphan), WaitOptions::empty())?;
    }
    Ok(())
}

#[allow(unsafe_code)]
fn children_peak_kib() -> Result<libc::c_long> {
    let mut usage = MaybeUninit::uninit();
    // SAFETY: the pointer is to room for one `rusage`.
    ensure!(unsafe { libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr()) } == 0, io::Error::last_os_error());
    // SAFETY: the call succeeded, so it filled that in.
    Ok(unsafe { usage.assume_init() }.ru_maxrss)
}
