//! Runs a program in a pseudo-terminal, and keeps what a terminal would show.
//!
//! The emulator rewraps its lines on a resize, as most terminals do.

mod picture;

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

pub use avt::{Color, Pen};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, Winsize};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(90);
const FRAME: [&str; 2] = ["\x1b[?2026h", "\x1b[?2026l"];
/// What turns each mode on, and off.
const MODES: [(&str, &str, &str); 7] = [
    ("hidden cursor", "\x1b[?25l", "\x1b[?25h"),
    ("no wrapping", "\x1b[?7l", "\x1b[?7h"),
    ("other screen", "\x1b[?1049h", "\x1b[?1049l"),
    ("mouse", "\x1b[?1000h", "\x1b[?1000l"),
    ("mouse encoding", "\x1b[?1006h", "\x1b[?1006l"),
    ("bracketed paste", "\x1b[?2004h", "\x1b[?2004l"),
    ("held frame", FRAME[0], FRAME[1]),
];

/// The end that a test holds, and the end that a program gets.
pub fn pair() -> (File, File) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let controller = pty::openpt(flags).unwrap();
    pty::unlockpt(&controller).unwrap();
    let terminal = pty::ioctl_tiocgptpeer(&controller, flags).unwrap();
    (controller.into(), terminal.into())
}

struct Display {
    emulator: avt::Terminal,
    output: String,
    is_closed: bool,
}

pub struct Terminal {
    child: Child,
    controller: File,
    display: Arc<(Mutex<Display>, Condvar)>,
}

fn set_size(controller: &File, columns: u16, rows: u16) {
    termios::tcsetwinsize(controller, Winsize { ws_col: columns, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}

impl Terminal {
    /// The program gets just the variables that `command` names, and this as its controlling terminal.
    pub fn start(command: &Command, columns: u16, rows: u16) -> Self {
        let (controller, terminal) = pair();
        set_size(&controller, columns, rows);
        let mut leader = Command::new("setsid");
        leader
            .arg("--ctty")
            .arg(command.get_program())
            .args(command.get_args())
            .env_clear()
            .env("TERM", "xterm-256color");
        leader.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        leader.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
        let child = leader
            .stdin(terminal.try_clone().unwrap())
            .stdout(terminal.try_clone().unwrap())
            .stderr(terminal)
            .spawn()
            .unwrap();

        let emulator = avt::Terminal::with_scrollback(columns.into(), rows.into(), None).unwrap();
        let display =
            Arc::new((Mutex::new(Display { emulator, output: String::new(), is_closed: false }), Condvar::new()));
        let (source, shared) = (controller.try_clone().unwrap(), display.clone());
        std::thread::spawn(move || show(source, &shared));
        Self { child, controller, display }
    }

    fn display(&self) -> MutexGuard<'_, Display> {
        self.display.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Sends the bytes in one write.
    pub fn keys(&mut self, keys: &str) -> &mut Self {
        self.controller.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.display().emulator.resize(columns.into(), rows.into());
        set_size(&self.controller, columns, rows);
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// The rows in sight.
    pub fn screen(&self) -> String {
        screen_of(&self.display().emulator)
    }

    /// The scrollback and the rows in sight.
    pub fn history(&self) -> String {
        self.display().emulator.screen().all_rows().map(|row| row.text().trim_end().to_owned() + "\n").collect()
    }

    /// All that the program has written.
    pub fn output(&self) -> String {
        self.display().output.clone()
    }

    /// The column and the row.
    pub fn cursor(&self) -> (usize, usize) {
        let cursor = self.display().emulator.cursor();
        (cursor.col, cursor.row)
    }

    /// How the last occurrence of this text begins.
    pub fn pen_of(&self, text: &str) -> Pen {
        let display = self.display();
        let in_row = |row: &avt::Row| {
            let letters = row.text()[..row.text().find(text)?].chars().count();
            row.cells().iter().filter(|cell| cell.width() > 0).nth(letters).map(|cell| *cell.pen())
        };
        display
            .emulator
            .screen()
            .all_rows()
            .filter_map(in_row)
            .last()
            .unwrap_or_else(|| panic!("{text:?} is not shown"))
    }

    /// The rows in sight, as SVG.
    pub fn picture(&self, is_light: bool) -> String {
        picture::draw(&self.display().emulator, is_light)
    }

    /// Waits until the rows in sight are as wanted, and gives them.
    #[track_caller]
    pub fn wait_until(&self, what: &str, is_wanted: impl Fn(&str) -> bool) -> String {
        let is_waiting = |display: &mut Display| !display.is_closed && !is_wanted(&screen_of(&display.emulator));
        let screen =
            screen_of(&self.display.1.wait_timeout_while(self.display(), PATIENCE, is_waiting).unwrap().0.emulator);
        assert!(is_wanted(&screen), "waited in vain for {what}:\n{}", self.history());
        screen
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(&format!("{text:?}"), |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_for_exit(&mut self) -> Option<i32> {
        let is_closed = self
            .display
            .1
            .wait_timeout_while(self.display(), PATIENCE, |display| !display.is_closed)
            .unwrap()
            .0
            .is_closed;
        assert!(is_closed, "it did not end:\n{}", self.history());
        self.child.wait().unwrap().code()
    }

    pub fn is_raw(&self) -> bool {
        !termios::tcgetattr(&self.controller).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO)
    }

    /// All that is not as the program found it.
    pub fn modes_left_on(&self) -> Vec<&'static str> {
        let output = self.output();
        let mut modes: Vec<&str> =
            MODES.iter().filter(|(_, on, off)| output.rfind(on) > output.rfind(off)).map(|mode| mode.0).collect();
        modes.extend((output.matches("\x1b[>1u").count() != output.matches("\x1b[<u").count()).then_some("keyboard"));
        modes.extend(self.is_raw().then_some("raw"));
        modes
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::TERM);
            let started = Instant::now();
            while matches!(self.child.try_wait(), Ok(None)) && started.elapsed() < Duration::from_secs(5) {
                std::thread::sleep(Duration::from_millis(5));
            }
            let _ = self.child.kill().and_then(|()| self.child.wait());
        }
    }
}

fn screen_of(emulator: &avt::Terminal) -> String {
    emulator.screen().visible_rows().map(|row| row.text().trim_end().to_owned() + "\n").collect()
}

/// Shows whole frames, as a terminal with synchronised output does.
fn show(mut source: File, (display, changed): &(Mutex<Display>, Condvar)) {
    let (mut buffer, mut pending) = (vec![0; 64 << 10], Vec::new());
    while let Ok(length @ 1..) = source.read(&mut buffer) {
        pending.extend(&buffer[..length]);
        let text = pending.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let [start, end] = FRAME.map(|mark| text.rfind(mark));
        let text = &text[..start.filter(|_| start > end).unwrap_or(text.len())];
        let mut display = display.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        display.emulator.feed(text);
        display.output += text;
        let shown = text.len();
        pending.drain(..shown);
        changed.notify_all();
    }
    display.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).is_closed = true;
    changed.notify_all();
}
