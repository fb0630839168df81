//! A sandbox that is set up before its command is known.
//!
//! Forking and confining take most of a short command's time, so the next sandbox is made while
//! the model thinks. A shell waits in it, and is told what to become. Each serves one command.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use crate::process::{Child, Launch, Pipes};
use crate::sandbox::shell;

pub struct Standby {
    child: Child,
    environment: Vec<(OsString, OsString)>,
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
    /// Runs the command in `next` if that suits it, and leaves another there. `spawn` makes a sandbox.
    pub fn serve(
        next: &mut Option<Self>,
        launch: Launch<'_>,
        spawn: impl Fn(Launch<'_>) -> io::Result<Child>,
    ) -> io::Result<Child> {
        let Some(folder) = launch.workdir.to_str().filter(|_| launch.pipes == Pipes::MERGED) else {
            return spawn(launch);
        };
        let standby = next.take().filter(|standby| standby.suits(launch));
        let child = standby.map_or_else(|| Self::start(launch, &spawn), Ok)?.run(folder, launch.argv)?;
        *next = Self::start(launch, &spawn).ok();
        Ok(child)
    }

    /// Makes one that suits commands like `launch`.
    fn start(launch: Launch<'_>, spawn: impl Fn(Launch<'_>) -> io::Result<Child>) -> io::Result<Self> {
        let pipes = Pipes { stdin: true, ..Pipes::MERGED };
        let child = spawn(Launch { argv: &launcher(launch.environment), workdir: Path::new("/"), pipes, ..launch })?;
        Ok(Self { child, environment: launch.environment.into() })
    }

    fn suits(&self, launch: Launch<'_>) -> bool {
        self.environment == launch.environment && self.child.keeper.has_processes()
    }

    fn run(mut self, workdir: &str, argv: &[String]) -> io::Result<Child> {
        let words: Vec<String> = argv.iter().map(|word| quoted(word)).collect();
        // `exec` would take a leading hyphen for an option of its own.
        let here = if argv.first().is_some_and(|program| program.starts_with('-')) { "./" } else { "" };
        let script = format!("cd {} && unset OLDPWD && exec {here}{} </dev/null\n", quoted(workdir), words.join(" "));
        self.child.write(script.as_bytes())?;
        self.child.close_stdin();
        Ok(self.child)
    }
}

/// Within single quotes nothing is special but the quote itself.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
