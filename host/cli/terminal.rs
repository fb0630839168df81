//! Reading the user's answers.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{QueueSelector, tcflush};

use crate::exit::Fatal;

/// How soon a wait for an answer notices that it is no longer wanted.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

pub struct Terminal(File);

/// Fails unless the user agrees. `undone` says what has then not happened, and `wish` what `--yes` would do.
pub fn require_consent(question: &str, undone: &str, wish: &str) -> Result<(), Fatal> {
    let terminal = Terminal::open(false).ok_or_else(|| Fatal::usage(format!("{undone}; to {wish}, add --yes")))?;
    if terminal.confirm(question) { Ok(()) } else { Err(Fatal::failed(undone)) }
}

impl Terminal {
    /// Questions go to stderr, so that must be a terminal. Answers come from standard input, or,
    /// for a user who `expects_questions` but has piped something in, from the terminal itself.
    pub fn open(expects_questions: bool) -> Option<Self> {
        let input = match io::stdin() {
            _ if !io::stderr().is_terminal() => None,
            stdin if stdin.is_terminal() => stdin.as_fd().try_clone_to_owned().ok().map(File::from),
            _ => File::open("/dev/tty").ok().filter(|_| expects_questions),
        };
        input.map(Self)
    }

    pub fn confirm(&self, question: &str) -> bool {
        self.ask(&format!("{question} y/n: "), || true)
            .is_some_and(|word| matches!(word.to_lowercase().as_str(), "y" | "yes"))
    }

    /// One line, or `None` at the end of input or once `is_wanted` says no.
    pub fn ask(&self, prompt: &str, is_wanted: impl Fn() -> bool) -> Option<String> {
        // What was typed before the question was shown is no answer to it.
        let _ = tcflush(&self.0, QueueSelector::IFlush);
        let _ = io::stderr().write_all(prompt.as_bytes());
        let (mut line, mut byte) = (Vec::new(), [0]);
        while is_wanted() {
            if poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&PATIENCE)).is_ok_and(|ready| ready > 0) {
                match (&self.0).read(&mut byte) {
                    Ok(1) if matches!(byte, [b'\n' | b'\r']) => {
                        return Some(String::from_utf8_lossy(&line).trim().into());
                    }
                    Ok(1) => line.extend(byte),
                    _ => break,
                }
            }
        }
        let _ = io::stderr().write_all(b"\n");
        None
    }
}
