//! Confines a process with bubblewrap.

mod mounts;
mod namespace;
mod network;
mod sockets;
mod stage;

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustix::process::{getgid, getuid};

use self::mounts::Mounts;
use self::network::Network;
use self::stage::Stage;
use super::seccomp::Filter;
use super::standby::Standby;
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
    ready: Mutex<Option<(Arc<Stage>, Option<Standby>)>>,
}

impl Cell {
    pub fn new(program: &Path, host_ports: &[u16]) -> io::Result<(Self, Vec<Door>)> {
        let network = Arc::new(Network::new(program)?);
        let doors = network.doors(host_ports)?;
        Ok((Self { program: program.into(), network, ready: Mutex::default() }, doors))
    }

    pub fn spawn(&self, confinement: &Confinement, launch: Launch<'_>) -> io::Result<Child> {
        let mounts = Mounts::plan(confinement, &sockets::listening());
        let mut ready = lock(&self.ready);
        let (stage, next) = match ready.take().filter(|(stage, _)| stage.suits(&mounts)) {
            Some(suitable) => ready.insert(suitable),
            None => ready.insert((Arc::new(Stage::build(&self.program, self.network.clone(), mounts)?), None)),
        };
        Standby::serve(next, launch, |launch| self.start(stage.clone(), launch))
    }

    #[allow(unsafe_code)]
    fn start(&self, stage: Arc<Stage>, launch: Launch<'_>) -> io::Result<Child> {
        // Root would otherwise keep the capabilities that undo the mounts.
        let isolation = ["--unshare-all", "--share-net", "--cap-drop", "ALL"];
        let files = ["--dev-bind", stage::ROOT, "/", "--proc", "/proc"];
        let mut line: Vec<OsString> = vec![self.program.clone().into()];
        line.extend(isolation.into_iter().chain(files).map(OsString::from));
        // Whoever joins the stage is root there.
        if !getuid().is_root() || !getgid().is_root() {
            let (user, group) = (getuid().as_raw().to_string(), getgid().as_raw().to_string());
            line.extend(["--unshare-user", "--uid", &user, "--gid", &group].map(OsString::from));
        }
        line.extend(["--chdir".into(), launch.workdir.into(), "--".into()]);
        // If bubblewrap had the terminal, a Ctrl-C would kill it, and the command with it.
        line.extend(["setsid", "-c"].into_iter().filter(|_| launch.pipes.tty).map(OsString::from));
        line.extend(launch.argv.iter().map(OsString::from));

        let (network, filter) = (self.network.clone(), Filter::new(&[]));
        let enter = move |_: std::os::fd::BorrowedFd<'_>| {
            network.join()?;
            stage.namespace.join()?;
            filter.install()
        };
        // SAFETY: `enter` only makes system calls.
        unsafe { Child::spawn(launch.command(&line)?, launch.pipes, enter) }
    }
}
