//! The commands' file system, built once for as many as it suits.
//!
//! bubblewrap reads the whole table of mounts for each one that it makes. So the mounts are made
//! beneath one folder of a lasting namespace, and each command's sandbox binds just that folder.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use rustix::io::{FdFlags, fcntl_setfd};

use super::namespace::Namespace;
use super::{Mounts, Network};
use crate::sandbox::confinement::{Identity, identity};

/// Every machine has it, no command can move it, and bubblewrap itself needs nothing in it.
pub const ROOT: &str = "/dev";

pub struct Stage {
    pub namespace: Namespace,
    mounts: Mounts,
    mounted: Vec<Identity>,
}

impl Stage {
    #[allow(unsafe_code)]
    pub fn build(program: &Path, network: Arc<Network>, mounts: Mounts) -> io::Result<Self> {
        let (mounted, (options, sources)) = (identities(&mounts), mounts.options(Path::new(ROOT))?);
        let mut command = Command::new(program);
        command.args(["--ro-bind", "/", "/", "--bind", "/proc", "/proc", "--tmpfs", ROOT]).args(options);
        // Whoever joins both must find this one within the network's user namespace.
        let enter = move || {
            sources.iter().try_for_each(|source| fcntl_setfd(source, FdFlags::empty()))?;
            network.join()
        };
        // SAFETY: `enter` only makes system calls.
        let namespace = Namespace::make(unsafe { command.pre_exec(enter) }, "mnt")?;
        Ok(Self { namespace, mounts, mounted })
    }

    /// A mount guards a file and not its name, so one that was replaced calls for a new stage.
    pub fn suits(&self, mounts: &Mounts) -> bool {
        self.mounts == *mounts && self.mounted == identities(mounts)
    }
}

fn identities(mounts: &Mounts) -> Vec<Identity> {
    mounts.files().map(identity).collect()
}
