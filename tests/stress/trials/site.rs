//! A throw-away home and workspace, and the processes that run there.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use scripted_model::Server;
use serde_json::Value;
use tempfile::TempDir;

/// Only turns a hang into a fault.
pub const PATIENCE: Duration = Duration::from_secs(120);
pub const GLANCE: Duration = Duration::from_millis(3);
pub const WINDOW_TOKENS: usize = 200_000;
const SMALL_DISKS: &str =
    "for disk in home work; do mount -t tmpfs -o size=32m tmpfs \"$0/$disk\" || exit; done; echo; cat";

#[derive(Clone)]
pub struct Reeve {
    pub binary: PathBuf,
    /// All sites share it, so that each component is compiled once.
    pub cache: PathBuf,
}

/// It has the folders `home`, `work` and `tmp`.
pub struct Site {
    reeve: Reeve,
    folder: TempDir,
    root: PathBuf,
    /// A process that keeps the namespaces in which `home` and `work` are small disks.
    holder: Option<Child>,
    pub sandbox: &'static str,
}

impl Site {
    pub fn new(reeve: &Reeve) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("stress-").tempdir()?;
        let root = folder.path().canonicalize()?;
        ["home", "work", "tmp"].iter().try_for_each(|name| fs::create_dir(root.join(name)))?;
        Ok(Self { reeve: reeve.clone(), folder, root, holder: None, sandbox: "auto" })
    }

    /// A user namespace lets anybody mount them.
    pub fn on_small_disks(reeve: &Reeve) -> Result<Self> {
        let mut site = Self::new(reeve)?;
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", SMALL_DISKS]).arg(&site.root);
        let holder = unshare.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("unshare is needed")?;
        let ready = site.holder.insert(holder).stdout.as_mut().context("a pipe")?;
        ready.read_exact(&mut [0]).context("a small disk needs a user namespace, which this machine refuses")?;
        Ok(site)
    }

    /// Where this process finds what Reeve has at `path`.
    pub fn path(&self, path: &str) -> PathBuf {
        let through = self.holder.as_ref().map(|holder| format!("/proc/{}/root", holder.id())).unwrap_or_default();
        format!("{through}{}", self.root.join(path).display()).into()
    }

    pub fn keep(mut self) -> String {
        self.folder.disable_cleanup(true);
        format!("at {}", self.root.display())
    }

    pub fn start(&self, server: &Server, arguments: &[&str]) -> Result<Running> {
        let mut command = Command::new(if self.holder.is_some() { Path::new("nsenter") } else { &self.reeve.binary });
        if let Some(holder) = &self.holder {
            command.args(["--user", "--mount", "--preserve-credentials", "--target", &holder.id().to_string()]);
            command.args(["sh", "-c", "cd \"$0\" && exec \"$@\""]).args([&self.root.join("work"), &self.reeve.binary]);
        }
        command.args(arguments).current_dir(self.root.join("work")).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("REEVE_CACHE_DIR", &self.reeve.cache);
        command.env("HOME", self.root.join("home")).env("TMPDIR", self.root.join("tmp"));
        command.envs([
            ("REEVE_MODEL", "test/model"),
            ("REEVE_PROVIDERS__TEST__BASE_URL", &server.base_url()),
            ("REEVE_PROVIDERS__TEST__MODELS__MODEL__CONTEXT_WINDOW", &WINDOW_TOKENS.to_string()),
            ("REEVE_SANDBOX__BACKEND", self.sandbox),
            ("REEVE_NUDGE", "false"),
            // Should Reeve look for Ollama, it must find only what is ours.
            ("OLLAMA_HOST", &format!("127.0.0.1:{}", server.port())),
        ]);
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let child = command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
        Ok(Running { child, stdout, stderr })
    }

    /// Fails unless every process that works here, or is told of this place, ends in that time.
    pub fn await_desertion(&self, patience: Duration) -> Result<()> {
        let (started, root) = (Instant::now(), self.root.to_string_lossy());
        let holder = self.holder.as_ref().map(Child::id);
        let resident = |process: fs::DirEntry| {
            let id: u32 = process.file_name().to_str()?.parse().ok()?;
            let line = String::from_utf8_lossy(&fs::read(process.path().join("cmdline")).ok()?).replace('\0', " ");
            let is_here = fs::read_link(process.path().join("cwd")).is_ok_and(|place| place.starts_with(&self.root));
            (Some(id) != holder && (is_here || line.contains(&*root))).then(|| format!("{id}, {line:.200}"))
        };
        while let Some(process) = fs::read_dir("/proc")?.flatten().find_map(resident) {
            ensure!(started.elapsed() < patience, "a process is left behind: {process}");
            std::thread::sleep(GLANCE);
        }
        Ok(())
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if let Some(holder) = &mut self.holder {
            // This closes its input, which ends it.
            let _ = holder.wait();
        }
    }
}

pub struct Running {
    child: Child,
    stdout: File,
    stderr: File,
}

pub struct Ended {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub events: Vec<Value>,
    pub stderr: String,
    /// As of the last glance at the process.
    pub peak_mib: u64,
}

impl Running {
    pub fn is_alive(&mut self) -> Result<bool> {
        Ok(self.child.try_wait()?.is_none())
    }

    pub fn kill(mut self) -> Result<Ended> {
        self.child.kill()?;
        self.wait()
    }

    pub fn wait(mut self) -> Result<Ended> {
        let (started, mut peak_mib) = (Instant::now(), 0);
        while self.is_alive()? {
            ensure!(started.elapsed() < PATIENCE, "it hangs");
            peak_mib = self.peak_kib().map_or(peak_mib, |kib| kib >> 10);
            std::thread::sleep(GLANCE);
        }
        let read = |file: &mut File| {
            let mut bytes = Vec::new();
            file.rewind()
                .and_then(|()| file.read_to_end(&mut bytes))
                .map(|_| String::from_utf8_lossy(&bytes).into_owned())
        };
        // A kill may cut the last line short.
        let events = read(&mut self.stdout)?.lines().map_while(|line| serde_json::from_str(line).ok()).collect();
        Ok(Ended { code: self.child.wait()?.code(), events, stderr: read(&mut self.stderr)?, peak_mib })
    }

    fn peak_kib(&self) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

impl Ended {
    pub fn succeeded(&self) -> Result<()> {
        ensure!(self.code == Some(0), "a run ended with {:?}: {}", self.code, self.stderr);
        Ok(())
    }

    /// Fails unless the run did, with one error that has one of these words.
    pub fn failed_with(&self, words: &[&str]) -> Result<()> {
        let errors: Vec<&str> = self.stderr.lines().filter(|line| line.starts_with("error: ")).collect();
        let is_clear = matches!(errors[..], [error] if words.iter().any(|word| error.contains(word)));
        ensure!(
            is_clear && matches!(self.code, Some(1 | 2)),
            "a run ended with {:?} and not with one error that says {words:?}: {}",
            self.code,
            self.stderr
        );
        Ok(())
    }

    pub fn events_of(&self, kind: &'static str) -> impl DoubleEndedIterator<Item = &Value> {
        self.events.iter().filter(move |event| event["type"] == kind)
    }
}
