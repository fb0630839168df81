//! A user at a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

use emulator::pair;

use crate::world::{Run, wait_until};

const PROMPTS: [&str; 3] = ["Allow? ", "Type yes", " y/n"];

pub struct User {
    pub child: Child,
    keyboard: File,
    /// What has been shown since the last question was read.
    unread: Arc<Mutex<Vec<u8>>>,
}

impl User {
    /// Starts the command with its input and stderr on a terminal.
    pub fn starting(mut command: Command) -> Self {
        let (mut screen, terminal) = pair();
        let child = command.env("TERM", "dumb").stdin(terminal.try_clone().unwrap()).stderr(terminal).spawn().unwrap();
        let (keyboard, unread) = (screen.try_clone().unwrap(), Arc::<Mutex<Vec<u8>>>::default());
        let shown = unread.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut bytes) {
                shown.lock().unwrap().extend(&bytes[..length]);
            }
        });
        Self { child, keyboard, unread }
    }

    /// Waits for a question, and gives all that was shown up to it.
    #[track_caller]
    pub fn question(&mut self) -> String {
        let mut text = String::new();
        wait_until("a question is asked", || {
            text = String::from_utf8_lossy(&self.unread.lock().unwrap()).replace("\r\n", "\n");
            let is_asked = PROMPTS.iter().any(|prompt| text.contains(prompt)) && text.ends_with(": ");
            assert!(is_asked || self.child.try_wait().unwrap().is_none(), "it ended without asking: {text}");
            is_asked
        });
        self.unread.lock().unwrap().clear();
        text
    }

    pub fn types(&mut self, line: &str) {
        writeln!(self.keyboard, "{line}").unwrap();
    }

    #[track_caller]
    pub fn answers(&mut self, line: &str) -> String {
        let question = self.question();
        self.types(line);
        question
    }

    /// Waits for the end, which must come with no further question.
    #[track_caller]
    pub fn finish(mut self) -> Run {
        wait_until("the run ends", || {
            let text = String::from_utf8_lossy(&self.unread.lock().unwrap()).into_owned();
            if PROMPTS.iter().any(|prompt| text.contains(prompt)) {
                self.child.kill().unwrap();
                panic!("it asked again: {text}");
            }
            self.child.try_wait().unwrap().is_some()
        });
        let mut stdout = String::new();
        self.child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
        Run { code: self.child.wait().unwrap().code(), stdout, stderr: String::new() }
    }
}
