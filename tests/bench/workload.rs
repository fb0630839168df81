//! The work that an agent is given, and the place where it does it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use scripted_model::{Reply, Server};
use tempfile::TempDir;

use crate::agent::Agent;

pub const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const FILES: usize = 500;
const LINES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum)]
pub enum Workload {
    /// One answer
    Answer,
    /// One answer, in a home that has only the configuration
    EmptyHome,
    /// 50 reads
    Reads,
    /// 50 commands
    Commands,
    /// 500 reads
    Long,
    /// Fills the caches that the others use.
    #[value(skip)]
    WarmUp,
}

pub struct Step {
    pub call: Reply,
    /// What the result must contain. The call itself has none of it.
    pub proofs: Vec<String>,
}

pub fn file_name(file: usize) -> String {
    format!("src/file_{file:03}.rs")
}

fn line(file: usize, line: usize) -> String {
    format!("let value_{file:03}_{line:03} = compute(input, {});", file * line % 997)
}

pub struct Bench {
    pub reeve: PathBuf,
    folder: TempDir,
}

impl Bench {
    /// Makes a throw-away folder in `parent`, with a home and a committed repository.
    pub fn prepare(reeve: &Path, parent: &Path) -> Result<Self> {
        let bench = Self { reeve: reeve.into(), folder: tempfile::tempdir_in(parent)? };
        for folder in ["home", "tmp", "work/src"] {
            fs::create_dir_all(bench.path(folder))?;
        }
        for file in 0..FILES {
            let text: String = (0..LINES).map(|number| line(file, number) + "\n").collect();
            fs::write(bench.path("work").join(file_name(file)), text)?;
        }
        let commit =
            "git init -q && git add . && git -c user.name=Bench -c user.email=bench@example.com commit -qm files";
        ensure!(bench.command("sh".into()).args(["-c", commit]).status()?.success(), "git could not commit the files");
        Ok(bench)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(&self, program: PathBuf) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("work")).stdin(Stdio::null()).env_clear();
        command.env("HOME", self.path("home")).env("TMPDIR", self.path("tmp"));
        command.envs([("PATH", SYSTEM_PATH), ("SHELL", "/bin/bash"), ("LANG", "C.UTF-8")]);
        command
    }

    /// Points Reeve at the server.
    pub fn configure(&self, server: &Server) -> Result<()> {
        Agent::reeve(&self.reeve).configure(&self.path("home"), server).map(drop)
    }

    /// No two are alike, as some agents skip a call that they have made before.
    pub fn steps(&self, agent: &Agent, workload: Workload) -> Vec<Step> {
        let read = |file| Step {
            call: (agent.read)(&self.path("work").join(file_name(file)).to_string_lossy()),
            proofs: [0, LINES / 2, LINES - 1].map(|number| line(file, number)).into(),
        };
        let command = |number| Step {
            call: (agent.shell)(&format!("printf 'out-%s-end\\n' {number}")),
            proofs: vec![format!("out-{number}-end")],
        };
        match workload {
            Workload::Answer | Workload::EmptyHome => Vec::new(),
            Workload::Reads => (0..50).map(read).collect(),
            Workload::Commands => (0..50).map(command).collect(),
            Workload::Long => (0..FILES).map(read).collect(),
            Workload::WarmUp => vec![read(0), command(0)],
        }
    }
}
