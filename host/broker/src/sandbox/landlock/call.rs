//! A system call that a process has made, and waits in until it is answered.
#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, Result};

const MAX_PATH_BYTES: usize = 4096;

/// Ends when no process is left to make one.
pub struct Calls(Arc<OwnedFd>);

impl Calls {
    pub fn new(listener: OwnedFd) -> Self {
        Self(Arc::new(listener))
    }
}

impl Iterator for Calls {
    type Item = Call;

    fn next(&mut self) -> Option<Call> {
        loop {
            let mut ready = [PollFd::new(&*self.0, PollFlags::IN)];
            match poll(&mut ready, None) {
                Ok(_) if ready[0].revents().contains(PollFlags::IN) => {}
                // Either means that a signal came, to this thread or to the caller.
                Ok(_) if ready[0].revents() == PollFlags::ERR => continue,
                Err(Errno::INTR) => continue,
                _ => return None,
            }
            // SAFETY: it is all integers, and the request writes one.
            let received = unsafe {
                let mut request: libc::seccomp_notif = std::mem::zeroed();
                control(&self.0, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut request).map(|()| request)
            };
            match received {
                Ok(request) => return Some(Call { listener: self.0.clone(), request }),
                Err(Errno::NOENT | Errno::INTR) => {}
                Err(_) => return None,
            }
        }
    }
}

pub struct Call {
    listener: Arc<OwnedFd>,
    request: libc::seccomp_notif,
}

impl Call {
    pub fn number(&self) -> libc::c_long {
        self.request.data.nr.into()
    }

    pub fn integer(&self, argument: usize) -> i32 {
        self.request.data.args[argument] as i32
    }

    /// At most `most` bytes, from where an argument points.
    pub fn bytes(&self, argument: usize, most: usize) -> Result<Vec<u8>> {
        let memory = File::open(self.in_proc("mem")).map_err(|_| Errno::ACCESS)?;
        self.check_waiting()?;
        let mut bytes = vec![0; most];
        let length = memory.read_at(&mut bytes, self.request.data.args[argument]).map_err(|_| Errno::FAULT)?;
        bytes.truncate(length);
        Ok(bytes)
    }

    pub fn path(&self, argument: usize) -> Result<PathBuf> {
        let bytes = self.bytes(argument, MAX_PATH_BYTES)?;
        let length = bytes.iter().position(|byte| *byte == 0).ok_or(Errno::NAMETOOLONG)?;
        Ok(OsStr::from_bytes(&bytes[..length]).into())
    }

    /// A handle on what the caller means by `path`, from its descriptor `base`.
    pub fn open(&self, base: i32, path: &Path, flags: OFlags) -> Result<OwnedFd> {
        let base = if base == libc::AT_FDCWD { self.in_proc("cwd") } else { self.in_proc(&format!("fd/{base}")) };
        let place = match path.strip_prefix("/proc/self") {
            Ok(rest) => self.in_proc("").join(rest),
            Err(_) if path.as_os_str().is_empty() => base,
            Err(_) => base.join(path),
        };
        let handle = rustix::fs::open(place, flags | OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        self.check_waiting().map(|()| handle)
    }

    /// The path of one of the caller's descriptors, which holds good after the thread has ended.
    pub fn lasting_path(&self, descriptor: i32) -> Option<PathBuf> {
        let status = fs::read_to_string(self.in_proc("status")).ok()?;
        let process = status.lines().find_map(|line| line.strip_prefix("Tgid:"))?.trim();
        Some(format!("/proc/{process}/fd/{descriptor}").into())
    }

    pub fn in_proc(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.request.pid).into()
    }

    /// Its process id is its own for as long as it waits.
    fn check_waiting(&self) -> Result<()> {
        // SAFETY: the request reads an id.
        unsafe { control(&self.listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut { self.request.id }) }
    }

    pub fn answer(self, result: Result<()>) {
        self.respond(result.err().map_or(0, |errno| -errno.raw_os_error()), 0);
    }

    /// Only for a call that is harmless whatever its memory and descriptors hold by then.
    pub fn let_through(self) {
        self.respond(0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
    }

    /// Makes the call's result a new descriptor for the same file.
    pub fn answer_with(self, file: BorrowedFd<'_>, closes_on_exec: bool) {
        let mut gift = libc::seccomp_notif_addfd {
            id: self.request.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        // SAFETY: the request reads this type.
        if let Err(errno) = unsafe { control(&self.listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut gift) } {
            self.answer(Err(errno));
        }
    }

    fn respond(self, error: i32, flags: u32) {
        let mut response = libc::seccomp_notif_resp { id: self.request.id, val: 0, error, flags };
        // SAFETY: the request reads this type. It fails only if the caller has been killed.
        let _ = unsafe { control(&self.listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
    }
}

/// # Safety
///
/// `T` must be the type that the request takes.
unsafe fn control<T>(listener: &OwnedFd, request: libc::Ioctl, value: &mut T) -> Result<()> {
    // SAFETY: as the caller says.
    match unsafe { libc::ioctl(listener.as_raw_fd(), request, std::ptr::from_mut(value)) } {
        -1 => Err(Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO)),
        _ => Ok(()),
    }
}
