//! The terminal's modes, which are put back however the chat ends.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};

use super::write;
use crate::message::Post;

/// Bracketed paste, and the keyboard protocol that tells Shift+Enter from Enter.
const KEYS: &str = "\x1b[?2004h\x1b[>1u";
/// Also ends any frame, and restores style, wrapping and the cursor.
const KEYS_OFF: &str = "\x1b[?2026l\x1b[<u\x1b[?2004l\x1b[0m\x1b[?7h\x1b[?25h";
/// The other screen has a keyboard mode of its own. Buttons are reported for the wheel's sake, and motion is not.
const FULL: &str = "\x1b[?1049h\x1b[>1u\x1b[?1000h\x1b[?1006h";
const FULL_OFF: &str = "\x1b[?1006l\x1b[?1000l\x1b[<u\x1b[?1049l";

static IS_ON: AtomicBool = AtomicBool::new(false);
static IS_FULL: AtomicBool = AtomicBool::new(false);

pub struct Modes(());

impl Modes {
    pub fn enter(post: Post) -> io::Result<Self> {
        let (report, own_thread) = (std::panic::take_hook(), std::thread::current().id());
        std::panic::set_hook(Box::new(move |panic| {
            // The engine outlives a panic in one call, and so does the screen.
            if std::thread::current().id() != own_thread && IS_ON.load(Ordering::Relaxed) {
                reeve_engine::logging::note_panic(panic);
                let message = panic.to_string();
                return post.then(move |chat| chat.transcript.error(&message));
            }
            turn_off();
            report(panic);
        }));
        let modes = Self(());
        turn_on().map(|()| modes)
    }

    pub fn fill_screen(&mut self) -> io::Result<()> {
        IS_FULL.store(true, Ordering::Relaxed);
        write(FULL)
    }

    pub fn without<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        turn_off();
        let result = work();
        turn_on().map(|()| result)
    }
}

impl Drop for Modes {
    fn drop(&mut self) {
        turn_off();
    }
}

fn turn_on() -> io::Result<()> {
    enable_raw_mode()?;
    IS_ON.store(true, Ordering::Relaxed);
    write(&[KEYS, if IS_FULL.load(Ordering::Relaxed) { FULL } else { "" }].concat())
}

fn turn_off() {
    if IS_ON.swap(false, Ordering::Relaxed) {
        let _ = write(&[if IS_FULL.load(Ordering::Relaxed) { FULL_OFF } else { "" }, KEYS_OFF].concat());
        let _ = disable_raw_mode();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No input makes the chat panic, so this test runs itself in a terminal and does so there.
    #[test]
    fn a_panic_restores_the_terminal_before_it_is_told() {
        if std::env::var_os("IS_IN_TERMINAL").is_some() {
            let mut modes = Modes::enter(Post(std::sync::mpsc::channel().0)).unwrap();
            modes.fill_screen().unwrap();
            write("\x1b[?25l").unwrap();
            std::mem::forget(modes);
            panic!("on purpose");
        }
        let mut itself = std::process::Command::new(std::env::current_exe().unwrap());
        itself.args(["--nocapture", "a_panic_restores"]).env("IS_IN_TERMINAL", "1");
        let mut terminal = emulator::Terminal::start(&itself, 100, 30);
        assert_eq!(terminal.wait_for_exit(), Some(101));
        assert!(terminal.output().contains(FULL) && terminal.history().contains("on purpose"));
        assert_eq!(terminal.modes_left_on(), [""; 0]);
    }
}
