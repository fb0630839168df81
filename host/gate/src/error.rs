//! Why an effect did not happen. A plugin sees these, and usually passes them to the model.

use std::io;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    NotFound,
    Denied,
    Stale,
    WrongKind,
    Invalid,
    Io,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// Words a failure of the file system for `path`, as the tool spelled it.
    pub(crate) fn io(path: &str, error: &io::Error) -> Self {
        let (kind, problem) = match error.kind() {
            io::ErrorKind::NotFound => (ErrorKind::NotFound, "does not exist".into()),
            io::ErrorKind::IsADirectory => (ErrorKind::WrongKind, "is a folder, not a file".into()),
            io::ErrorKind::NotADirectory => (ErrorKind::WrongKind, "has a file where a folder is needed".into()),
            io::ErrorKind::NotSeekable => (ErrorKind::WrongKind, "is a pipe or a device, not a file".into()),
            _ => (ErrorKind::Io, format!("cannot be used: {error}")),
        };
        Self::new(kind, format!("{path} {problem}."))
    }
}
