//! A command, and how it is to be confined.

use std::path::{Path, PathBuf};

use reeve_broker::files::{LastLink, resolve};
use reeve_broker::sandbox::shell;
use reeve_policy::{Access, Authority, Holder, Script};

use super::enclosure::Enclosure;
use crate::pass::from_home;
use crate::{Error, Result};

/// Just under Linux's limit for one argument.
const MAX_COMMAND_BYTES: usize = 120 << 10;

pub enum Command {
    Argv(Vec<String>),
    Script(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Sandbox {
        can_act: bool,
    },
    /// In the container that the user has declared to be the boundary.
    External,
    /// There is no sandbox, and it needs none.
    Harmless,
    Unsandboxed,
}

impl Placement {
    pub fn of(authority: &Authority, holder: &Holder, script: &Script, enclosure: &Enclosure, wants_out: bool) -> Self {
        match enclosure {
            Enclosure::Sandbox(_) if wants_out => Self::Unsandboxed,
            Enclosure::Sandbox(sandbox) => {
                // Without masks, a rule on files holds only in folders that cannot be written.
                let has_rules =
                    || [Access::Read, Access::Write].iter().any(|access| !authority.masks(holder, *access).is_empty());
                let must_look = !sandbox.has_masks() && script.only_looks() && has_rules();
                Self::Sandbox { can_act: !must_look && authority.lets_act(holder, script) }
            }
            _ if script.is_harmless() => Self::Harmless,
            Enclosure::External => Self::External,
            Enclosure::Off | Enclosure::Missing => Self::Unsandboxed,
        }
    }

    pub fn can_act(self) -> bool {
        !matches!(self, Self::Sandbox { can_act: false } | Self::Harmless)
    }
}

/// What to execute, what to judge, and what to show.
pub fn understand(command: Command) -> Result<(Vec<String>, Script, String)> {
    let words = match &command {
        Command::Argv(argv) => &argv[..],
        Command::Script(script) => std::slice::from_ref(script),
    };
    if words.is_empty() || words.iter().any(|word| word.contains('\0')) {
        return Err(Error::invalid("A command needs a program to run, and cannot contain a NUL."));
    }
    if words.iter().map(|word| word.len() + 1).sum::<usize>() > MAX_COMMAND_BYTES {
        return Err(Error::invalid("The command is too long. Put it in a file, and run the file."));
    }
    Ok(match command {
        Command::Argv(argv) => {
            let (script, text) =
                (Script::from_argv(&argv), shlex::try_join(argv.iter().map(String::as_str)).unwrap_or_default());
            (argv, script, text)
        }
        Command::Script(text) => (vec![shell().into(), "-c".into(), text.clone()], Script::parse(&text), text),
    })
}

/// Whether the script deletes, with all beneath it, a folder of the work, a home folder or `/`.
pub fn destroys_a_root(authority: &Authority, script: &Script, workdir: &Path) -> bool {
    let follow = |base: &Path, path: &Path| {
        let spelled = path.to_string_lossy();
        // `~name` is somebody's home.
        let spelled = if spelled.starts_with('~') && !spelled.contains('/') { "~" } else { &spelled };
        resolve(base, &from_home(spelled), LastLink::Follow).ok()
    };
    let is_root = |target: PathBuf| {
        let is_home =
            target.parent().is_some_and(|parent| parent == Path::new("/home")) || target == Path::new("/home");
        is_home
            || authority
                .work_folders()
                .map(PathBuf::from)
                .chain(reeve_config::user_home())
                .any(|root| root.starts_with(&target))
    };
    script.recursive_deletes().iter().any(|(folder, path)| {
        // After a `cd` that fails, the script is still where it was.
        let base = follow(workdir, folder).filter(|base| base.is_dir()).unwrap_or(workdir.into());
        follow(&base, path).is_some_and(is_root)
    })
}
