//! A pseudo-terminal that belongs to one command.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::process::Command;

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, Winsize};

/// Ctrl-D.
pub const END_OF_INPUT: &[u8] = b"\x04";
/// Wide, so that programs seldom break a line that the model is to read.
const SIZE: Winsize = Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };

/// Gives our ends of its input, its output and its errors, the last of which it has not.
pub fn attach(command: &mut Command) -> io::Result<[Option<OwnedFd>; 3]> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let ours = pty::openpt(flags)?;
    pty::unlockpt(&ours)?;
    termios::tcsetwinsize(&ours, SIZE)?;
    let theirs = rustix::fs::open(pty::ptsname(&ours, Vec::new())?, flags.into(), rustix::fs::Mode::empty())?;
    command.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(theirs);
    Ok([Some(ours.try_clone()?), Some(ours), None])
}

/// In the command's process, which leads a session of its own. Ctrl-C and `/dev/tty` then work.
#[allow(unsafe_code)]
pub fn take_control(pipes: super::Pipes) -> io::Result<()> {
    if !pipes.tty {
        return Ok(());
    }
    // SAFETY: standard input is the terminal by now, and stays open.
    Ok(rustix::process::ioctl_tiocsctty(unsafe { BorrowedFd::borrow_raw(0) })?)
}
