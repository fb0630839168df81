//! Chooses what confines commands. A trial takes longer than all of start-up, so its outcome is
//! kept, and it runs beside the first request.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use reeve_broker::sandbox::{Sandbox, probe};
use reeve_config::{Config, SandboxChoice};
use reeve_policy::{Access, Authority};

#[derive(Clone, Debug, PartialEq)]
pub enum Enclosure {
    Sandbox(Sandbox),
    /// The user has declared that a container is the boundary.
    External,
    /// The user has turned the sandbox off.
    Off,
    /// No backend works.
    Missing,
}

impl Enclosure {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Sandbox(Sandbox::Bubblewrap(_)) => "bubblewrap",
            Self::Sandbox(Sandbox::Landlock) => "landlock",
            Self::External => "external",
            Self::Off | Self::Missing => "none",
        }
    }

    pub(crate) fn sandbox(&self) -> Option<&Sandbox> {
        match self {
            Self::Sandbox(sandbox) => Some(sandbox),
            _ => None,
        }
    }

    /// What it cannot enforce, for people.
    pub fn gaps(&self) -> Vec<&'static str> {
        match self {
            Self::Sandbox(sandbox) => sandbox.gaps(),
            Self::External => vec![
                "Commands reach all that Reeve does: every file, its own keys among them, and the network.",
                "Where a rule of yours limits files or hosts it asks, and where a policy does it refuses the command.",
                "What a command changes in git's hooks and configuration, or .reeve, is put back when it ends.",
            ],
            Self::Off | Self::Missing => vec![
                "Nothing confines commands, so each needs your approval or an `unsandboxed:` rule.",
                "A policy that limits files or the network, or requires a sandbox, refuses them all.",
            ],
        }
    }
}

/// One backend, and why it does not work if it does not.
pub struct Trial {
    pub backend: &'static str,
    pub outcome: Result<Sandbox, String>,
}

#[derive(Clone)]
pub struct Chooser {
    choice: SandboxChoice,
    /// The program, or why it is of no use.
    bubblewrap: Result<PathBuf, &'static str>,
    cache: PathBuf,
}

impl Chooser {
    pub fn new(config: &Config, authority: &Authority) -> Self {
        let choice = config.sandbox_choice();
        let is_listed =
            |program: &std::path::Path| authority.sandbox.writable.iter().any(|(top, _)| program.starts_with(top));
        let found = probe::find_bubblewrap(|program| authority.reaches(Access::Write, program) || is_listed(program));
        // As where a container has the workspace mounted. A user namespace knows no other owner.
        let is_anothers = |folder: fs::Metadata| folder.uid() != 0 && folder.mode() & 0o002 == 0;
        let is_barred = reeve_broker::audit::is_root() && authority.workspace().metadata().is_ok_and(is_anothers);
        Self {
            choice,
            bubblewrap: match found {
                Some(_) if is_barred => Err("under it root cannot write a workspace that another user owns"),
                found => found.ok_or("it is not installed"),
            },
            cache: config.home().cache().join(format!("sandbox-{choice:?}").to_lowercase()),
        }
    }

    /// Tries every backend afresh, and keeps the outcome.
    pub fn examine(&self) -> (Enclosure, Vec<Trial>) {
        let trials: Vec<Trial> = self.candidates().map(try_out).into();
        let working =
            trials.iter().filter(|trial| self.permits(trial.backend)).find_map(|trial| trial.outcome.clone().ok());
        (self.declared().unwrap_or_else(|| self.keep(working)), trials)
    }

    /// Fails only for a backend that was chosen by name and does not work.
    pub fn start(self) -> Result<Choosing, String> {
        let choosing =
            Choosing { chosen: Arc::default(), is_waived: self.declared().is_some(), cache: self.cache.clone() };
        let chosen = choosing.chosen.clone();
        if let Some(known) = self.declared().or_else(|| self.cached()) {
            chosen.get_or_init(|| known);
        } else if self.choice == SandboxChoice::Auto {
            std::thread::spawn(move || {
                let working = self.candidates().into_iter().find_map(|candidate| try_out(candidate).outcome.ok());
                chosen.get_or_init(|| self.keep(working));
            });
        } else {
            for candidate in self.candidates().into_iter().filter(|(backend, _)| self.permits(backend)) {
                let Trial { backend, outcome } = try_out(candidate);
                let sandbox = outcome.map_err(|problem| {
                    format!("the sandbox `{backend}` does not work here: {problem}\n`reeve doctor` shows what does")
                })?;
                chosen.get_or_init(|| self.keep(Some(sandbox)));
            }
        }
        Ok(choosing)
    }

    fn candidates(&self) -> [Candidate; 2] {
        [("bubblewrap", self.bubblewrap.clone().map(Sandbox::Bubblewrap)), ("landlock", Ok(Sandbox::Landlock))]
    }

    fn permits(&self, backend: &str) -> bool {
        self.choice == SandboxChoice::Auto || backend.parse() == Ok(self.choice)
    }

    fn declared(&self) -> Option<Enclosure> {
        match self.choice {
            SandboxChoice::External => Some(Enclosure::External),
            SandboxChoice::Off => Some(Enclosure::Off),
            _ => None,
        }
    }

    fn cached(&self) -> Option<Enclosure> {
        let kept = fs::read_to_string(&self.cache).ok()?;
        let backend = kept.strip_prefix(&self.key())?;
        self.candidates().into_iter().find(|candidate| candidate.0 == backend)?.1.ok().map(Enclosure::Sandbox)
    }

    /// That nothing works is not kept, so that whatever mends it counts at once.
    fn keep(&self, working: Option<Sandbox>) -> Enclosure {
        let enclosure = working.map_or(Enclosure::Missing, Enclosure::Sandbox);
        let _ = fs::write(&self.cache, self.key() + enclosure.name());
        enclosure
    }

    fn key(&self) -> String {
        format!("{:016x} ", probe::circumstances(self.bubblewrap.as_deref().ok()))
    }
}

type Candidate = (&'static str, Result<Sandbox, &'static str>);

fn try_out((backend, sandbox): Candidate) -> Trial {
    let sandbox = sandbox.map_err(String::from);
    Trial { backend, outcome: sandbox.and_then(|sandbox| probe::trial(&sandbox).map(|()| sandbox)) }
}

/// A choice that may still be under way.
#[derive(Clone)]
pub struct Choosing {
    chosen: Arc<OnceLock<Enclosure>>,
    /// The user has set the sandbox aside, which is known without a trial.
    pub is_waived: bool,
    cache: PathBuf,
}

impl Choosing {
    pub fn wait(&self) -> &Enclosure {
        self.chosen.wait()
    }

    pub async fn get(&self) -> &Enclosure {
        if self.chosen.get().is_none() {
            let chosen = self.chosen.clone();
            let _ = tokio::task::spawn_blocking(move || _ = chosen.wait()).await;
        }
        self.wait()
    }

    /// The backend has failed after all, so the next run must try each again.
    pub(crate) fn forget(&self) {
        let _ = fs::remove_file(&self.cache);
    }
}
