//! One measured run against the scripted model.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use scripted_model::{Reply, Request, Server};
use serde_json::json;
use tempfile::TempDir;

const FILES: usize = 500;
const LINES: usize = 200;

#[derive(Clone, Copy)]
pub enum Step {
    Read,
    Command,
}

impl Step {
    /// The call of this step, and what its result must contain.
    fn call(self, number: usize) -> (Reply, String) {
        match self {
            Self::Read => (Reply::call("file_read", json!({"file_path": file_name(number)})), line(number, LINES - 1)),
            Self::Command => {
                let command = format!("printf 'out-%s-end\\n' {number}");
                (Reply::call("shell_exec", json!({"command": command})), format!("out-{number}-end"))
            }
        }
    }
}

pub fn file_name(file: usize) -> String {
    format!("src/file_{file:03}.rs")
}

fn line(file: usize, line: usize) -> String {
    format!("let value_{file:03}_{line:03} = compute(input, {});", file * line % 997)
}

/// 200 lines of every kind of entry, with the ceiling that lets the work through last.
fn policy() -> String {
    let entries = |count, forms: &[&str]| -> String {
        let entry = |(form, number): (&&str, usize)| format!("  '{}',\n", form.replace('N', &number.to_string()));
        forms.iter().cycle().zip(0..count).map(entry).collect()
    };
    let deny = entries(
        120,
        &["read:**/*.keyN", "read:privateN/**", "write:**/generatedN/*.rs", "write:lockedN", "run:toolN push"],
    );
    let ask = entries(31, &["read:**/.envN", "write:deployN/**", "run:releaseN"]);
    let allow = entries(39, &["read:docsN/**", "write:**/*.extN", "run:make targetN", "net:https://hostN.example"]);
    format!(
        "deny = [\n{deny}]\nask = [\n{ask}]\nallow = [\n{allow}  'read:**',\n  'write:**',\n  'run:printf',\n  'tools',\n]\n"
    )
}

#[derive(Default)]
pub struct Sample {
    /// From `exec` to the first byte of the first request.
    pub start_ms: f64,
    /// From each reply to the first byte of the next request.
    pub steps_ms: Vec<f64>,
    pub peak_mib: f64,
    pub first_request_bytes: usize,
    pub tools: usize,
    pub prefix_changes: usize,
}

/// What the server learns as a run goes.
#[derive(Default)]
struct Watch {
    pid: u32,
    requests: usize,
    previous: Option<(Request, String)>,
    sample: Sample,
}

impl Watch {
    fn respond(&mut self, request: &Request, step: Step, steps: usize) -> Reply {
        match &self.previous {
            Some((_, expected)) if !request.body.contains(expected) => return Reply::error(400, "a result is missing"),
            Some((previous, _)) => self.sample.prefix_changes += usize::from(!request.extends(previous)),
            None => {
                (self.sample.first_request_bytes, self.sample.tools) = (request.body.len(), request.tool_names().len())
            }
        }
        if self.requests == steps {
            self.sample.peak_mib = peak_kib(self.pid).map_or(f64::NAN, |kib| kib / 1024.0);
            return Reply::text("Done.");
        }
        let (reply, expected) = step.call(self.requests);
        self.requests += 1;
        self.previous = Some((request.clone(), expected));
        reply
    }
}

fn peak_kib(pid: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok())
}

pub struct Bench {
    pub reeve: PathBuf,
    folder: TempDir,
}

impl Bench {
    /// Makes a throw-away home and a committed repository.
    pub fn prepare(reeve: PathBuf) -> Result<Self> {
        let bench = Self { reeve, folder: tempfile::tempdir()? };
        fs::create_dir_all(bench.path("home/.reeve"))?;
        fs::create_dir_all(bench.path("work/src"))?;
        for file in 0..FILES {
            let text: String = (0..LINES).map(|number| line(file, number) + "\n").collect();
            fs::write(bench.path("work").join(file_name(file)), text)?;
        }
        fs::write(bench.path("policy.toml"), policy())?;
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
        command.env("HOME", self.path("home")).env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command
    }

    pub fn configure(&self, server: &Server) -> Result<()> {
        let config = format!("model = 'bench/model'\n[providers.bench]\nbase_url = '{}'\n", server.base_url());
        Ok(fs::write(self.path("home/.reeve/config.toml"), config)?)
    }

    pub fn run(&self, step: Step, steps: usize, has_policy: bool) -> Result<Sample> {
        let watch = Arc::<Mutex<Watch>>::default();
        let server = Server::responding({
            let watch = watch.clone();
            move |request| watch.lock().unwrap().respond(request, step, steps)
        });
        self.configure(&server)?;
        let mut command = self.command(self.reeve.clone());
        command
            .args(["run", "--allow-write", "--max-steps", "0", "Do the task."])
            .stdout(Stdio::null())
            .stderr(Stdio::piped());

        command.args(["--policy", "../policy.toml"].iter().filter(|_| has_policy));

        let mut unstarted = watch.lock().unwrap();
        let started = Instant::now();
        let child = command.spawn()?;
        unstarted.pid = child.id();
        drop(unstarted);
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "the run failed: {}", String::from_utf8_lossy(&output.stderr));

        let timings = server.timings();
        let milliseconds = |from: Instant, to: Instant| (to - from).as_secs_f64() * 1000.0;
        let watched = std::mem::take(&mut watch.lock().unwrap().sample);
        Ok(Sample {
            start_ms: milliseconds(started, timings.first().context("no request came")?.first_byte),
            steps_ms: timings.windows(2).map(|pair| milliseconds(pair[0].replied, pair[1].first_byte)).collect(),
            ..watched
        })
    }
}
