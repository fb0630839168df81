//! Runs a program for a limited time, and leaves nothing of its process group behind.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result};
use reeve_types::text;
use rustix::process::{Pid, Signal, kill_process_group};

/// Of each stream, from its end, so that a program that prints for ever cannot use up the memory.
const KEPT_BYTES: u64 = 64 << 20;

pub struct Finished {
    /// `None` if its time ran out.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

struct Group(Pid);

impl Drop for Group {
    fn drop(&mut self) {
        // It fails if all have ended by themselves.
        let _ = kill_process_group(self.0, Signal::KILL);
    }
}

pub async fn run(mut command: Command, input: &str, timeout: Duration) -> Result<Finished> {
    // Files, since a pipe stays open for as long as any child has it.
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    let program = command.get_program().display().to_string();
    let mut child =
        tokio::process::Command::from(command).spawn().with_context(|| format!("cannot start {program}"))?;
    let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)).map(Group);
    let status = tokio::time::timeout(timeout, child.wait()).await.ok().transpose()?;
    drop(group);
    child.wait().await?;
    Ok(Finished { status, stdout: read_end(stdout)?, stderr: read_end(stderr)? })
}

fn read_end(mut file: File) -> Result<String> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(KEPT_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(KEPT_BYTES).read_to_end(&mut bytes)?;
    Ok(text::lenient(&bytes))
}

impl Finished {
    pub fn code(&self) -> Option<i32> {
        self.status?.code()
    }

    /// How it ended and its last words, on one line.
    pub fn summary(&self) -> String {
        let Some(status) = self.status else { return "out of time".into() };
        let said = if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr };
        let lines: Vec<&str> = said.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let names_error = |line: &&&str| line.to_lowercase().contains("error");
        match lines.iter().rfind(names_error).or(lines.last()) {
            Some(line) => format!("{status}, {}", text::one_line(line, 300)),
            None => status.to_string(),
        }
    }

    pub fn transcript(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}
