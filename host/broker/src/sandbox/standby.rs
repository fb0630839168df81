//! A sandbox that is set up before its command is known.
//!
//! Namespaces and mounts take most of a short command's time, so the next sandbox is made while
//! the model thinks. A shell waits in it, and is told what to become. Each serves one command.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use super::{Confinement, shell};
use crate::process::{Child, Pipes};

/// Tells a file from one that has since taken its name, and perhaps its inode number.
type Identity = Option<(u64, u64, Option<SystemTime>)>;

pub struct Standby {
    child: Child,
    confinement: Confinement,
    mounted: Vec<Identity>,
}

/// The shell that waits. `sh` starts in half the time of bash, but may drop variables whose names
/// it could not use itself. In POSIX mode bash reads no start-up file.
pub fn launcher(environment: &[(OsString, OsString)]) -> Vec<String> {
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
    pub fn start(
        confinement: &Confinement,
        launcher: &[String],
        spawn: impl Fn(&Path, &[String], &Pipes) -> io::Result<Child>,
    ) -> io::Result<Self> {
        let mounted = identities(confinement);
        let child = spawn(Path::new("/"), launcher, &Pipes { stdin: true, merge_output: true })?;
        Ok(Self { child, confinement: confinement.clone(), mounted })
    }

    /// A mount guards a file and not its name, so one that was replaced calls for a new sandbox.
    pub fn if_fit_for(mut self, confinement: &Confinement) -> Option<Self> {
        (self.confinement == *confinement && self.mounted == identities(confinement) && self.child.is_running())
            .then_some(self)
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

fn identities(
    Confinement { folders, readable, writable, read_only, hidden, temporary }: &Confinement,
) -> Vec<Identity> {
    let paths = [folders, readable, writable, read_only, hidden].into_iter().flatten().chain([temporary]);
    paths.map(|path| path.symlink_metadata().ok().map(|file| (file.dev(), file.ino(), file.created().ok()))).collect()
}

/// Within single quotes nothing is special but the quote itself.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
