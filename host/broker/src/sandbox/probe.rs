//! Finds which backends work here, by running a command under each.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use super::{Confinement, Sandbox, bubblewrap};
use crate::process::{Launch, Output, Pipes};
use crate::scratch::Scratch;

const PATIENCE: Duration = Duration::from_secs(10);
/// A change to any of these can change what works.
const SETTINGS: [&str; 6] = [
    "/proc/sys/kernel/random/boot_id",
    "/proc/sys/user/max_user_namespaces",
    "/proc/sys/kernel/unprivileged_userns_clone",
    "/proc/sys/kernel/apparmor_restrict_unprivileged_userns",
    "/proc/sys/kernel/yama/ptrace_scope",
    "/proc/self/attr/current",
];

pub fn find_bubblewrap(is_within_reach: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    bubblewrap::find(is_within_reach)
}

/// Stands for all that a trial's outcome depends on, and is quick to work out.
pub fn circumstances(bubblewrap: Option<&Path>) -> u64 {
    let mut hasher = DefaultHasher::new();
    let identify = |path: &Path| path.metadata().ok().map(|file| (file.ino(), file.mode()));
    (env!("CARGO_PKG_VERSION"), bubblewrap, bubblewrap.map(identify)).hash(&mut hasher);
    ["/proc/self/ns/user", "/proc/self/ns/mnt"].map(|namespace| identify(Path::new(namespace))).hash(&mut hasher);
    SETTINGS.map(|setting| fs::read(setting).ok()).hash(&mut hasher);
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let is_about_power =
        |line: &&str| ["Uid", "CapEff", "NoNewPrivs", "Seccomp"].iter().any(|key| line.starts_with(key));
    status.lines().filter(is_about_power).for_each(|line| line.hash(&mut hasher));
    hasher.finish()
}

/// Fails with what went wrong.
pub fn trial(sandbox: &Sandbox) -> Result<(), String> {
    let timed = async { tokio::time::timeout(PATIENCE, run(sandbox)).await? };
    crate::wait(async { timed.await.map_err(|error| error.to_string()) })
}

async fn run(sandbox: &Sandbox) -> io::Result<()> {
    let folder = Scratch::new()?;
    let confinement =
        Confinement { readable: vec!["/".into()], temporary: folder.path().into(), ..Confinement::default() };
    // Under Landlock a change of mode works only if Reeve may read the process's memory.
    let script = "! command -v chmod >/dev/null || chmod 700 \"$0\"";
    let temporary = sandbox.temporary(&confinement).to_string_lossy();
    let launch = Launch {
        argv: &["/bin/sh", "-c", script, &temporary].map(String::from),
        workdir: Path::new("/"),
        environment: &[],
        pipes: Pipes { merge_output: false, ..Pipes::MERGED },
    };
    let (cell, _doors) = sandbox.cell(&[])?;
    let (mut child, mut said) = (cell.spawn(&confinement, launch)?, Vec::new());
    loop {
        match child.next().await {
            Output::Stdout(bytes) | Output::Stderr(bytes) => said.extend(bytes),
            Output::Exited(0) => return Ok(()),
            Output::Exited(code) if said.is_empty() => return Err(io::Error::other(format!("it exited with {code}"))),
            Output::Exited(_) => return Err(io::Error::other(String::from_utf8_lossy(&said).trim())),
        }
    }
}
