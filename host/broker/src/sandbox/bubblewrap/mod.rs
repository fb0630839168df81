//! Confines a process with bubblewrap.

mod mounts;
mod network;
mod sockets;
mod standby;

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustix::io::{FdFlags, fcntl_setfd};

use self::mounts::Mounts;
use self::network::Network;
use self::standby::Standby;
use super::seccomp::Filter;
use super::{Confinement, Door};
use crate::lock;
use crate::process::{Child, Launch};

pub const TEMPORARY: &str = "/tmp";

/// The usual places come first, and a copy that a tool could have written never counts.
pub fn find(is_within_reach: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = ["/usr/bin", "/bin"].map(PathBuf::from).into_iter().chain(std::env::split_paths(&path));
    let is_program =
        |path: &Path| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    let programs = folders.filter(|folder| folder.is_absolute()).map(|folder| folder.join("bwrap"));
    let mut programs = programs.filter(|program| is_program(program)).filter_map(|program| program.canonicalize().ok());
    programs.find(|program| !is_within_reach(program))
}

pub struct Cell {
    program: PathBuf,
    network: Arc<Network>,
    standby: Mutex<Option<Standby>>,
}

impl Cell {
    pub fn new(program: &Path, host_ports: &[u16]) -> io::Result<(Self, Vec<Door>)> {
        let network = Arc::new(Network::new(program)?);
        let doors = network.doors(host_ports)?;
        Ok((Self { program: program.into(), network, standby: Mutex::default() }, doors))
    }

    pub fn spawn(&self, confinement: &Confinement, launch: Launch<'_>) -> io::Result<Child> {
        let mounts = Mounts::plan(confinement, &sockets::listening());
        let start = |launch: Launch<'_>| self.start(&mounts, launch);
        let mut next = lock(&self.standby);
        // One that does not fit ends here, lest this command move what that one is still mounting.
        let ready = next.take().and_then(|standby| standby.if_fit_for(&mounts, launch));
        let Some(folder) = launch.workdir.to_str().filter(|_| !launch.pipes.stdin && launch.pipes.merge_output) else {
            drop(ready);
            return start(launch);
        };
        let child = ready.map_or_else(|| Standby::start(&mounts, launch, start), Ok)?.run(folder, launch.argv)?;
        *next = Standby::start(&mounts, launch, start).ok();
        Ok(child)
    }

    #[allow(unsafe_code)]
    fn start(&self, mounts: &Mounts, launch: Launch<'_>) -> io::Result<Child> {
        let (options, sources) = mounts.options()?;
        // Root would otherwise keep the capabilities that undo these mounts.
        let isolation = ["--unshare-all", "--share-net", "--cap-drop", "ALL"];
        let mut line: Vec<OsString> = vec![self.program.clone().into()];
        line.extend(isolation.map(OsString::from).into_iter().chain(options));
        line.extend(["--chdir".into(), launch.workdir.into(), "--".into()]);
        line.extend(launch.argv.iter().map(OsString::from));

        let (network, filter) = (self.network.clone(), Filter::new(&[]));
        let enter = move |_: std::os::fd::BorrowedFd<'_>| {
            sources.iter().try_for_each(|source| fcntl_setfd(source, FdFlags::empty()))?;
            network.join()?;
            filter.install()
        };
        // SAFETY: `enter` only makes system calls.
        unsafe { Child::spawn(launch.command(&line)?, launch.pipes, enter) }
    }
}
