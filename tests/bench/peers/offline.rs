//! Other agents run only where they can reach nothing but the scripted server, whatever their settings do.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// Names the network namespace that this program has left.
const LEFT: &str = "BENCH_LEFT_NETWORK";

/// Proof that this process is in a new network namespace, which has only loopback.
pub struct Offline(());

impl Offline {
    /// Starts this program again in such a namespace, and returns only there.
    pub fn enter() -> Result<Self> {
        let namespace = fs::read_link("/proc/self/ns/net")?;
        let Some(left) = env::var_os(LEFT) else {
            let mut bubblewrap = Command::new("bwrap");
            // The sockets of the machine's services, such as its resolver, are in /run.
            bubblewrap.args(["--unshare-net", "--dev-bind", "/", "/", "--tmpfs", "/run", "--die-with-parent"]);
            let error = bubblewrap.arg(env::current_exe()?).args(env::args_os().skip(1)).env(LEFT, namespace).exec();
            return Err(error).context("other agents are run only without a network, which takes bubblewrap");
        };
        let devices = fs::read_to_string("/proc/self/net/dev")?;
        let devices: Vec<&str> = devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
        ensure!(
            left != namespace && devices == ["lo"],
            "other agents are run only in a new network namespace with nothing but loopback, and this has {devices:?}"
        );
        Ok(Self(()))
    }
}
