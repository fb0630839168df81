//! A sandbox that is set up before its command is known.
//!
//! Namespaces and mounts take most of a short command's time, so the next sandbox is made while
//! the model thinks. A shell waits in it, and is told what to become. Each serves one command.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use super::Mounts;
use crate::process::{Child, Launch, Pipes};
use crate::sandbox::shell;

/// Tells a file from one that has since taken its name, and perhaps its inode number.
type Identity = Option<(u64, u64, Option<SystemTime>)>;

pub struct Standby {
    child: Child,
    mounts: Mounts,
    environment: Vec<(OsString, OsString)>,
    mounted: Vec<Identity>,
}

/// The shell that waits. `sh` starts in half the time of bash, but may drop variables whose names
/// it could not use itself. In POSIX mode bash reads no start-up file.
fn launcher(environment: &[(OsString, OsString)]) -> Vec<String> {
    let is_plain = |name: &[u8]| {
        !name.first().is_some_and(u8::is_ascii_digit)
            && name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    };
    if environment.iter().all(|(name, _)| is_plain(name.as_encoded_bytes())) || !shell().ends_with("bash") {
        vec!["/bin/sh".into()]
    } else {
        vec![shell().into(), "--posix".into()]
    }
}

impl Standby {
    /// Makes one that suits commands like `launch`.
    pub fn start(
        mounts: &Mounts,
        launch: Launch<'_>,
        spawn: impl Fn(Launch<'_>) -> io::Result<Child>,
    ) -> io::Result<Self> {
        let (mounted, pipes) = (identities(mounts), Pipes { stdin: true, merge_output: true });
        let child = spawn(Launch { argv: &launcher(launch.environment), workdir: Path::new("/"), pipes, ..launch })?;
        Ok(Self { child, mounts: mounts.clone(), environment: launch.environment.into(), mounted })
    }

    /// A mount guards a file and not its name, so one that was replaced calls for a new sandbox.
    pub fn if_fit_for(self, mounts: &Mounts, launch: Launch<'_>) -> Option<Self> {
        let is_alike = self.mounts == *mounts && self.environment == launch.environment;
        (is_alike && self.mounted == identities(mounts) && self.child.keeper.has_processes()).then_some(self)
    }

    pub fn run(mut self, workdir: &str, argv: &[String]) -> io::Result<Child> {
        let words: Vec<String> = argv.iter().map(|word| quoted(word)).collect();
        // `exec` would take a leading hyphen for an option of its own.
        let here = if argv.first().is_some_and(|program| program.starts_with('-')) { "./" } else { "" };
        let script = format!("cd {} && unset OLDPWD && exec {here}{} </dev/null\n", quoted(workdir), words.join(" "));
        self.child.write(script.as_bytes())?;
        self.child.close_stdin();
        Ok(self.child)
    }
}

fn identities(mounts: &Mounts) -> Vec<Identity> {
    let identify = |path: &Path| path.symlink_metadata().ok().map(|file| (file.dev(), file.ino(), file.created().ok()));
    mounts.files().map(identify).collect()
}

/// Within single quotes nothing is special but the quote itself.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
