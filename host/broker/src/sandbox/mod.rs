//! Starts processes in the operating system's sandbox.

mod bubblewrap;
mod standby;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use self::bubblewrap::Bubblewrap;
use self::standby::Standby;
use crate::process::{Child, Pipes};

/// What a process may reach. Beyond this it reads the system, writes nothing and has no network.
/// Every path is resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Confinement {
    /// The workspace, then any added folders. Of these it sees only what `readable` names.
    pub folders: Vec<PathBuf>,
    /// Folders within those that it may read.
    pub readable: Vec<PathBuf>,
    /// Folders within the readable ones that it may change.
    pub writable: Vec<PathBuf>,
    /// Kept from change although they are within a writable folder.
    pub read_only: Vec<PathBuf>,
    /// Kept from view, wherever they are.
    pub hidden: Vec<PathBuf>,
    /// What it sees as `/tmp`.
    pub temporary: PathBuf,
}

/// The program that runs scripts.
pub fn shell() -> &'static str {
    ["/bin/bash", "/usr/bin/bash"].into_iter().find(|shell| Path::new(shell).exists()).unwrap_or("/bin/sh")
}

pub struct Sandbox {
    bubblewrap: Bubblewrap,
    environment: Vec<(OsString, OsString)>,
    launcher: Vec<String>,
    standby: Mutex<Option<Standby>>,
}

impl Sandbox {
    /// `environment` is all that its processes get.
    pub fn find(is_within_reach: impl Fn(&Path) -> bool, environment: Vec<(OsString, OsString)>) -> Option<Self> {
        Some(Self {
            bubblewrap: Bubblewrap::find(is_within_reach)?,
            launcher: standby::launcher(&environment),
            environment,
            standby: Mutex::default(),
        })
    }

    pub fn spawn(
        &self,
        confinement: &Confinement,
        workdir: &Path,
        argv: &[String],
        pipes: &Pipes,
    ) -> io::Result<Child> {
        let start = |workdir: &Path, argv: &[String], pipes: &Pipes| {
            Child::spawn(&self.bubblewrap.wrap(confinement, workdir, argv), &self.environment, pipes)
        };
        let mut next = self.standby.lock().unwrap_or_else(PoisonError::into_inner);
        // One that does not fit ends here, lest this command move what that one is still mounting.
        let ready = next.take().and_then(|standby| standby.if_fit_for(confinement));
        let Some(folder) = workdir.to_str().filter(|_| !pipes.stdin && pipes.merge_output) else {
            drop(ready);
            return start(workdir, argv, pipes);
        };
        let child = ready.map_or_else(|| Standby::start(confinement, &self.launcher, start), Ok)?.run(folder, argv)?;
        *next = Standby::start(confinement, &self.launcher, start).ok();
        Ok(child)
    }
}
