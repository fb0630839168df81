//! The process between Reeve and a command, which sees that nothing the command starts is lost.
//!
//! A process group is not enough, since a daemon leaves it. The keeper adopts every orphan, and
//! kills them all when its line to Reeve closes, so they end even if Reeve is killed. It is a fork
//! that executes nothing, which lets any program embed the engine. A fork of a threaded program
//! may not allocate or lock, and so nothing that runs in one here does.
#![allow(unsafe_code)]

use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::net::SendFlags;
use rustix::process::{self as os, Pid, Signal, WaitOptions};

/// A process that `sudo` started, or that waits for a dead disk, cannot be killed.
const PATIENCE: Duration = Duration::from_secs(2);
const ROUND: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
const MAX_ROUNDS: u32 = 1000;

/// Its line gives one byte, the command's exit code, and closes when no process is left. Dropping
/// it kills them all, and waits for that.
pub struct Keeper {
    process: std::process::Child,
    pub line: UnixStream,
}

impl Keeper {
    /// `enter` runs in the command's process before the program does, and gets that end of the line.
    ///
    /// # Safety
    ///
    /// `enter` may not allocate or lock.
    pub unsafe fn spawn(
        mut command: Command,
        enter: impl Fn(BorrowedFd<'_>) -> io::Result<()> + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let (line, far_end) = UnixStream::pair()?;
        let fork = move || {
            os::setsid()?;
            os::set_child_subreaper(Some(os::getpid()))?;
            mask_signals(libc::sigfillset);
            // SAFETY: this process has one thread.
            match unsafe { libc::fork() } {
                -1 => Err(io::Error::last_os_error()),
                0 => {
                    mask_signals(libc::sigemptyset);
                    os::setsid()?;
                    // What Reeve inherited, such as a lock or a socket, is not the command's.
                    let_go_of(3, RawFd::MAX, Release::OnExec);
                    enter(far_end.as_fd())
                }
                command => keep(Pid::from_raw(command), far_end.as_fd()),
            }
        };
        // SAFETY: it makes system calls and nothing else, and the caller says the same of `enter`.
        let process = unsafe { command.pre_exec(fork) }.spawn()?;
        Ok(Self { process, line })
    }

    pub fn kill_all(&self) {
        let _ = self.line.shutdown(Shutdown::Write);
    }

    pub fn has_processes(&self) -> bool {
        let mut line = [PollFd::new(&self.line, PollFlags::RDHUP)];
        poll(&mut line, Some(&Timespec::default())).is_ok() && line[0].revents().is_empty()
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.kill_all();
        let _ = (self.line.set_nonblocking(false), self.line.set_read_timeout(Some(PATIENCE)));
        if self.line.read_to_end(&mut Vec::new()).is_err() {
            let _ = self.process.kill();
        }
        let _ = self.process.wait();
    }
}

fn signals(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> libc::c_int) -> libc::sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: zeroes are a valid set, and `fill` is one of the functions that write one.
    unsafe {
        fill(set.as_mut_ptr());
        set.assume_init()
    }
}

fn mask_signals(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> libc::c_int) {
    // SAFETY: the set outlives the call.
    unsafe { libc::sigprocmask(libc::SIG_SETMASK, &signals(fill), std::ptr::null_mut()) };
}

fn keep(mut command: Option<Pid>, line: BorrowedFd<'_>) -> ! {
    let _ = rustix::thread::set_name(c"reeve-keeper");
    // It must hold none of Reeve's pipes, locks or other keepers' lines.
    let_go_of(0, line.as_raw_fd() - 1, Release::Now);
    let_go_of(line.as_raw_fd() + 1, RawFd::MAX, Release::Now);
    // SAFETY: the set outlives the call, and a descriptor that it gives is new.
    let signalled = unsafe {
        let descriptor = libc::signalfd(-1, &signals(libc::sigfillset), libc::SFD_NONBLOCK);
        (descriptor >= 0).then(|| OwnedFd::from_raw_fd(descriptor))
    };
    let mut rounds = 0;
    while rounds < MAX_ROUNDS && reap(&mut command, line) {
        let Some(signalled) = &signalled else {
            kill_children(command);
            rounds += 1;
            continue;
        };
        let mut events = [PollFd::new(signalled, PollFlags::IN), PollFd::from_borrowed_fd(line, PollFlags::IN)];
        if rounds == 0 {
            let _ = poll(&mut events, None);
            rounds += u32::from(!events[1].revents().is_empty());
        } else {
            kill_children(command);
            let _ = poll(&mut events[..1], Some(&ROUND));
            rounds += 1;
        }
        let _ = rustix::io::read(signalled, &mut [0; 1024]);
    }
    // Exiting would close it too, but only after the memory is given back.
    let _ = rustix::net::shutdown(line, rustix::net::Shutdown::Both);
    // SAFETY: unlike `exit`, this runs nothing of the parent's.
    unsafe { libc::_exit(0) }
}

/// Reports the command's end. False once there are no children.
fn reap(command: &mut Option<Pid>, line: BorrowedFd<'_>) -> bool {
    loop {
        match os::wait(WaitOptions::NOHANG) {
            Ok(Some((child, status))) if Some(child) == *command => {
                *command = None;
                let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                let _ = rustix::net::send(line, &[code.unwrap_or(255) as u8], SendFlags::NOSIGNAL);
            }
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// A child's id cannot become another's until it is reaped. Its own children are next round's.
fn kill_children(command: Option<Pid>) {
    let mut text = [0; 4096];
    let length = rustix::fs::open(c"/proc/thread-self/children", OFlags::RDONLY, Mode::empty())
        .and_then(|file| rustix::io::read(file, &mut text));
    // A space follows each whole number, and one that was cut short is some other process's.
    let numbers = text[..length.unwrap_or(0)].split_inclusive(|byte| *byte == b' ');
    let children =
        numbers.filter_map(|word| Pid::from_raw(str::from_utf8(word.strip_suffix(b" ")?).ok()?.parse().ok()?));
    for child in children.chain(command) {
        let _ = (os::kill_process_group(child, Signal::KILL), os::kill_process(child, Signal::KILL));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Release {
    Now,
    OnExec,
}

fn let_go_of(first: RawFd, last: RawFd, when: Release) {
    const MOST_OPEN: u64 = 1 << 16;
    let flags = if when == Release::Now { 0 } else { libc::CLOSE_RANGE_CLOEXEC };
    // SAFETY: only `keep` closes any at once, and it never returns to what owns them.
    unsafe {
        if libc::syscall(libc::SYS_close_range, first, last, flags) == 0 {
            return;
        }
        // Linux before 5.11 lacks that call, and some containers forbid it.
        let limit = os::getrlimit(os::Resource::Nofile).current.unwrap_or(MOST_OPEN).min(MOST_OPEN);
        for descriptor in first..=last.min(limit as RawFd) {
            match when {
                Release::Now => libc::close(descriptor),
                Release::OnExec => libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC),
            };
        }
    }
}
