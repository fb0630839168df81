//! Starts processes in the operating system's sandbox.

mod bubblewrap;
mod confinement;
mod door;
mod landlock;
pub mod probe;
pub mod seatbelt;
mod seccomp;
mod standby;

use std::io;
use std::path::{Path, PathBuf};

pub use self::confinement::{Confinement, Layout, View};
pub use self::door::Door;
use crate::process::{Child, Launch};

/// The program that runs scripts.
pub fn shell() -> &'static str {
    ["/bin/bash", "/usr/bin/bash"].into_iter().find(|shell| Path::new(shell).exists()).unwrap_or("/bin/sh")
}

/// A backend that has been found to work.
#[derive(Clone, Debug, PartialEq)]
pub enum Sandbox {
    /// With the program's path.
    Bubblewrap(PathBuf),
    Landlock,
}

impl Sandbox {
    /// Also gives its doors: the proxy's, and those for these ports of the machine.
    pub fn cell(&self, host_ports: &[u16]) -> io::Result<(Cell, Vec<Door>)> {
        Ok(match self {
            Self::Bubblewrap(program) => {
                let (cell, doors) = bubblewrap::Cell::new(program, host_ports)?;
                (Cell(Backend::Bubblewrap(cell.into())), doors)
            }
            Self::Landlock => {
                let (cell, doors) = landlock::Cell::new(host_ports)?;
                (Cell(Backend::Landlock(cell.into())), doors)
            }
        })
    }

    /// The path by which a process knows its temporary folder.
    pub fn temporary<'a>(&self, confinement: &'a Confinement) -> &'a Path {
        match self {
            Self::Bubblewrap(_) => Path::new(bubblewrap::TEMPORARY),
            Self::Landlock => &confinement.temporary,
        }
    }

    /// Whether it can keep a process from one path in a folder, and leave it the rest in full.
    pub fn has_masks(&self) -> bool {
        matches!(self, Self::Bubblewrap(_))
    }

    /// What it cannot do on this machine, for people.
    pub fn gaps(&self) -> Vec<&'static str> {
        match self {
            Self::Bubblewrap(_) => vec![
                "It guards only files that exist. What a command creates under a name that may not be written \
                 is moved aside when it ends.",
                "A guarded file that you replace, as git and most editors do, is open to commands that are already running.",
            ],
            Self::Landlock => landlock::gaps(),
        }
    }
}

/// A private loopback. The commands that start in it reach each other, and its doors.
pub struct Cell(Backend);

enum Backend {
    Bubblewrap(Box<bubblewrap::Cell>),
    Landlock(Box<landlock::Cell>),
}

impl Cell {
    pub fn spawn(&self, confinement: &Confinement, launch: Launch<'_>) -> io::Result<Child> {
        match &self.0 {
            Backend::Bubblewrap(cell) => cell.spawn(confinement, launch),
            Backend::Landlock(cell) => cell.spawn(confinement, launch),
        }
    }
}
