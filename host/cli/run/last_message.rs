//! `--output-last-message`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::Access;

use crate::exit::Fatal;

pub struct LastMessage {
    path: PathBuf,
    /// Where the path led before any tool ran.
    place: PathBuf,
}

impl LastMessage {
    /// Fails now, rather than after the work is paid for.
    pub fn prepare(path: &Path) -> Result<Self, Fatal> {
        let check = || {
            let place = locate(path)?;
            if path.is_dir() {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            rustix::fs::access(if path.exists() { path } else { place.parent().unwrap_or(&place) }, Access::WRITE_OK)?;
            Ok(Self { path: path.into(), place })
        };
        check().map_err(|error| Fatal::usage(describe(path, &error)))
    }

    pub fn write(&self, answer: &str) -> Result<(), Fatal> {
        let write = || {
            // A command could have put a link there, to have this write made outside the sandbox.
            if locate(&self.path)? != self.place {
                return Err(io::Error::other("it became a link to another place during the run"));
            }
            fs::write(&self.path, answer)
        };
        write().map_err(|error| Fatal::failed(describe(&self.path, &error)))
    }
}

fn locate(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    path.canonicalize().or_else(|error| match (path.parent(), path.file_name()) {
        // A link to nothing yet, or to a pipe, is known by its text.
        (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(fs::read_link(&path).unwrap_or(name.into()))),
        _ => Err(error),
    })
}

fn describe(path: &Path, error: &io::Error) -> String {
    format!("cannot write the last message to {}: {error}", path.display())
}
