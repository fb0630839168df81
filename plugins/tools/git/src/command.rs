//! Starting git and collecting what it prints.

use reeve_plugin::process::{self, Command, Event, Exit, Request};
use reeve_plugin::{Error, Result};

/// With room to work on it within an instance's memory.
const MAX_OUTPUT_BYTES: usize = 32 << 20;
const MAX_COMPLAINT_BYTES: usize = 2000;
const TIMEOUT_SECONDS: u64 = 120;

pub struct Git {
    /// Where it runs, as the host spells it.
    pub folder: String,
    /// What goes before each subcommand.
    pub options: Vec<String>,
}

pub struct Printed {
    pub bytes: Vec<u8>,
    /// `None` if it printed too much and was stopped.
    pub code: Option<i32>,
    pub complaint: String,
}

impl Git {
    /// The whole output of a command that must succeed.
    pub fn output(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let printed = self.run(arguments, None)?;
        if printed.code == Some(0) { Ok(printed.bytes) } else { Err(printed.failure()) }
    }

    pub fn run(&self, arguments: &[&str], input: Option<&str>) -> Result<Printed> {
        let words = ["git"].into_iter().chain(self.options.iter().map(String::as_str));
        let words = words.chain(["--no-optional-locks", "--no-pager"]).chain(arguments.iter().copied());
        let child = process::spawn(&Request {
            workdir: Some(self.folder.clone()),
            timeout_ms: Some(TIMEOUT_SECONDS * 1000),
            stdin: input.is_some(),
            merge_output: false,
            ..Request::new(Command::Argv(words.map(String::from).collect()))
        })?;
        if let Some(input) = input {
            child.write(input.as_bytes())?;
            child.close_stdin();
        }
        let (mut bytes, mut complaint) = (Vec::new(), Vec::new());
        let code = loop {
            match child.next(None) {
                Event::Stdout(_) if bytes.len() > MAX_OUTPUT_BYTES => break None,
                Event::Stdout(more) => bytes.extend(more),
                Event::Stderr(more) => {
                    // Warnings come first, and the cause last.
                    complaint.extend(more);
                    complaint.drain(..complaint.len().saturating_sub(MAX_COMPLAINT_BYTES));
                }
                Event::Blocked(blocked) => complaint.extend(blocked.what.join(" ").bytes()),
                Event::Exited(Exit::Code(code)) => break Some(code),
                Event::Exited(Exit::TimedOut) => {
                    return Err(format!("git took over {TIMEOUT_SECONDS} seconds. Give a narrower `path`.").into());
                }
                Event::Exited(_) => return Err("git was stopped before it finished.".into()),
                _ => {}
            }
        };
        Ok(Printed { bytes, code, complaint: String::from_utf8_lossy(&complaint).trim().into() })
    }
}

impl Printed {
    pub fn failure(&self) -> Error {
        Error::new(match self.code {
            None => "git has too much to list. Give a narrower `path`.".into(),
            Some(code) => format!("git failed with exit code {code}: {}", self.complaint),
        })
    }
}

/// The fields of output that was asked for with `-z`, up to the first empty one.
pub fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == 0).take_while(|field| !field.is_empty())
}
