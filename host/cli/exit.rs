//! Every way in which the process ends.

use std::io;
use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    /// Nothing was begun.
    Usage = 2,
    Limit = 3,
    NoSuchSession = 4,
    VerifyFailed = 5,
    SchemaFailed = 6,
    Denied = 7,
    /// The chat's terminal went away.
    HungUp = 129,
    Interrupted = 130,
    /// The reader of the output went away, as a shell reports SIGPIPE.
    PipeClosed = 141,
    Terminated = 143,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// An error that ends the command.
pub struct Fatal {
    pub exit: Exit,
    pub message: String,
}

impl Fatal {
    pub fn usage(message: impl ToString) -> Self {
        Self { exit: Exit::Usage, message: message.to_string() }
    }

    pub fn failed(message: impl ToString) -> Self {
        Self { exit: Exit::Failed, message: message.to_string() }
    }
}

impl From<reeve_engine::Error> for Fatal {
    fn from(error: reeve_engine::Error) -> Self {
        let exit = match error {
            reeve_engine::Error::NoSuchSession(_) => Exit::NoSuchSession,
            reeve_engine::Error::Changed(_) => {
                return Self::failed(format!("{error}\nTo undo anyway and lose those changes, add --force."));
            }
            reeve_engine::Error::Elsewhere(session) => {
                return Self::usage(format!(
                    "session {} belongs to another workspace; continue it there with -w {}, or here with --allow-cwd-change",
                    session.id, session.workspace
                ));
            }
            _ => Exit::Usage,
        };
        Self { exit, message: error.to_string() }
    }
}

impl From<reeve_report::Error> for Fatal {
    fn from(error: reeve_report::Error) -> Self {
        let exit = match error {
            reeve_report::Error::Gone(_) => Exit::NoSuchSession,
            reeve_report::Error::NoSuchTurn { .. } => Exit::Usage,
            reeve_report::Error::Store(_) => Exit::Failed,
        };
        Self { exit, message: error.to_string() }
    }
}

impl From<reeve_authoring::Error> for Fatal {
    fn from(error: reeve_authoring::Error) -> Self {
        match error {
            reeve_authoring::Error::Usage(message) => Self::usage(message),
            reeve_authoring::Error::Failed(message) => Self::failed(message),
        }
    }
}

/// Puts a command's answer on stdout.
pub fn print(text: &str) -> Result<Exit, Fatal> {
    after_printing(crate::output::text(text)).map(|()| Exit::Done)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<Exit, Fatal> {
    after_printing(crate::output::json(value)).map(|()| Exit::Done)
}

/// A reader that has seen enough, as `head` has, is no error.
pub fn after_printing(printed: io::Result<()>) -> Result<(), Fatal> {
    match printed {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Fatal::failed(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}
