//! A namespace that outlasts the process that it was made for.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::thread::move_into_link_name_space;

/// It lasts as long as these are open.
pub struct Namespace {
    /// The user namespace that owns it, unless that is Reeve's own.
    owner: Option<File>,
    own: File,
}

impl Namespace {
    /// bubblewrap makes it, since some systems let no other program do so. `kind` is its name in `/proc`.
    pub fn make(bubblewrap: &mut Command, kind: &str) -> io::Result<Self> {
        let mut maker = bubblewrap
            .args(["--unshare-user-try", "--", "/bin/sh", "-c", "echo $$; read line"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let id = maker.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next()?.ok());
        let opened = id.map(|id| File::open(format!("/proc/{id}/ns/{kind}")).and_then(Self::with_owner));
        let complaint = maker.wait_with_output()?.stderr;
        opened.unwrap_or_else(|| Err(io::Error::other(String::from_utf8_lossy(&complaint).trim())))
    }

    fn with_owner(own: File) -> io::Result<Self> {
        // SAFETY: the request takes no argument, and gives a new descriptor.
        let owner = match unsafe { libc::ioctl(own.as_raw_fd(), libc::NS_GET_USERNS) } {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: nothing else has it.
            descriptor => unsafe { File::from_raw_fd(descriptor) },
        };
        let is_reeves = owner.metadata()?.ino() == Path::new("/proc/self/ns/user").metadata()?.ino();
        Ok(Self { owner: (!is_reeves).then_some(owner), own })
    }

    /// Only a process with one thread can. Allocates nothing.
    pub fn join(&self) -> io::Result<()> {
        self.owner.iter().chain([&self.own]).try_for_each(|file| Ok(move_into_link_name_space(file.as_fd(), None)?))
    }
}
