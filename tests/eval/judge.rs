//! Runs a task's own scripts under bubblewrap, since they run code that a model wrote.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::process::{self, Finished};
use crate::task::Task;
use crate::toolchain::{Language, Toolchain};

const SYSTEM_FOLDERS: [&str; 7] = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"];
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const SCRATCH_BYTES: &str = "1073741824";
/// In KiB: a process's data, and a file that it writes.
const LIMITS: &str = "ulimit -d 4194304 -f 65536 -c 0";
/// For the scripts that run nothing of an agent's.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Court {
    toolchains: BTreeMap<Language, Option<Toolchain>>,
    /// Go would otherwise compile its standard library for each verdict.
    go_cache: TempDir,
    timeout: Duration,
}

pub struct Verdict(pub Finished);

impl Court {
    /// Fails if a task could not be judged here, before anything is spent on it.
    pub async fn open(tasks: &[Task], timeout: Duration) -> Result<Self> {
        let mut court = Self { toolchains: BTreeMap::new(), go_cache: tempfile::tempdir()?, timeout };
        for language in tasks.iter().map(|task| task.language) {
            let Entry::Vacant(entry) = court.toolchains.entry(language) else { continue };
            entry.insert(language.locate()?);
            let probe = language.probe();
            let probed = process::run(with_script(court.sandbox(language), probe), "", PATIENCE).await;
            let probed = probed.context("the judge needs bubblewrap")?;
            ensure!(probed.code() == Some(0), "`{probe}` fails in the judge's sandbox: {}", probed.summary());
        }
        Ok(court)
    }

    pub fn toolchain(&self, language: Language) -> Option<&Toolchain> {
        self.toolchains.get(&language)?.as_ref()
    }

    pub async fn set_up(&self, task: &Task, workspace: &Path) -> Result<()> {
        let Some(script) = &task.setup else { return Ok(()) };
        let mut sandbox = self.sandbox(task.language);
        sandbox.arg("--bind").arg(workspace).args(["/work", "--chdir", "/work"]);
        let finished = process::run(with_script(sandbox, script), "", PATIENCE).await?;
        ensure!(finished.code() == Some(0), "its setup failed: {}", finished.summary());
        Ok(())
    }

    /// Works on a copy, and has the judge's files on disk only meanwhile.
    pub async fn judge(&self, task: &Task, workspace: &Path) -> Result<Verdict> {
        let files = tempfile::tempdir()?;
        task.judge.files.write(files.path())?;
        let mut sandbox = self.sandbox(task.language);
        sandbox.arg("--ro-bind").arg(files.path()).arg("/judge").arg("--ro-bind").arg(workspace).arg("/submitted");
        let script = format!("cp -R --preserve=mode /submitted /tmp/work; cd /tmp/work\n{}", task.judge.script);
        process::run(with_script(sandbox, &script), "", self.timeout).await.map(Verdict)
    }

    /// No network, no variables, and no files but the system's programs and the toolchain.
    fn sandbox(&self, language: Language) -> Command {
        let mut command = Command::new("bwrap");
        command.args(["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--clearenv"]);
        command.args(["--proc", "/proc", "--dev", "/dev", "--size", SCRATCH_BYTES, "--tmpfs", "/tmp"]);
        command.args(SYSTEM_FOLDERS.iter().flat_map(|folder| ["--ro-bind-try", folder, folder]));
        let mut path = SYSTEM_PATH.to_owned();
        if let Some(Toolchain { programs, installation }) = self.toolchain(language) {
            command.arg("--ro-bind").args([installation, installation]);
            path = format!("{}:{path}", programs.display());
        }
        let mut variables = vec![("PATH", &*path), ("HOME", "/tmp"), ("LC_ALL", "C.UTF-8")];
        match language {
            Language::Go => {
                command.arg("--bind").arg(self.go_cache.path()).arg("/cache");
                variables.extend([("GOCACHE", "/cache"), ("CGO_ENABLED", "0"), ("GOFLAGS", "-buildvcs=false")]);
            }
            Language::Python => variables.push(("PYTHONPATH", "/tmp/work")),
            _ => {}
        }
        command.args(variables.into_iter().flat_map(|(name, value)| ["--setenv", name, value]));
        command
    }
}

fn with_script(mut sandbox: Command, script: &str) -> Command {
    // A test in a script fails without a word.
    let report = r#"trap 'echo "failed: $BASH_COMMAND" >&2' ERR"#;
    sandbox.args(["--remount-ro", "/", "bash", "-euo", "pipefail", "-c"]).arg(format!("{LIMITS}; {report}\n{script}"));
    sandbox
}

impl Verdict {
    /// The exit code is not enough: the code under test may exit with 0 before it is checked.
    pub fn has_passed(&self) -> bool {
        self.0.code() == Some(0) && self.0.stdout.lines().next_back() == Some("passed")
    }

    pub fn reason(&self) -> String {
        match self.0.code() {
            Some(0) => "judge: it ended before it printed `passed`".into(),
            _ => format!("judge: {}", self.0.summary()),
        }
    }
}
