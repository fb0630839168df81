//! `shell_exec`.

mod capture;

use reeve_plugin::process::{self, Command, Event, Exit, Request};
use reeve_plugin::{Arguments, Error, Output, Result};

use crate::capture::Capture;

const DEFAULT_TIMEOUT_MS: u64 = 120_000;
const MAX_TIMEOUT_MS: u64 = 600_000;
/// Short enough that the outcome still fits on the line.
const TITLE_CHARACTERS: usize = 60;

#[derive(Arguments)]
struct Exec {
    #[argument(alias = "cmd")]
    command: String,
    /// Folder to run in. Default: the workspace.
    workdir: Option<String>,
    /// Default 120000, at most 600000.
    timeout_ms: Option<u64>,
}

fn shell_exec(Exec { command, workdir, timeout_ms }: Exec) -> Result<Output> {
    if command.trim().is_empty() {
        return Err(Error::new("`command` is empty. Give the command to run."));
    }
    let timeout_ms = timeout_ms.filter(|&ms| ms > 0).unwrap_or(DEFAULT_TIMEOUT_MS).min(MAX_TIMEOUT_MS);
    let label = label(&command);
    let child = process::spawn(&Request {
        workdir: workdir.filter(|folder| !folder.is_empty()),
        timeout_ms: Some(timeout_ms),
        ..Request::new(Command::Script(command))
    })?;
    let mut capture = Capture::default();
    let exit = loop {
        match child.next(None) {
            Event::Stdout(bytes) | Event::Stderr(bytes) => capture.push(bytes),
            Event::Exited(exit) => break exit,
            Event::Pending | Event::Other(_) => {}
        }
    };

    let (outcome, note) = match &exit {
        Exit::Code(code) => (format!("exit {code}"), format!("exit code {code}")),
        Exit::TimedOut if timeout_ms < MAX_TIMEOUT_MS => (
            "timed out".into(),
            format!("timed out after {timeout_ms} ms and was stopped; if it needs longer, raise timeout_ms"),
        ),
        Exit::TimedOut => {
            ("timed out".into(), format!("timed out after {timeout_ms} ms, the most allowed; run it in smaller parts"))
        }
        Exit::Interrupted => ("interrupted".into(), "interrupted before it finished".into()),
        Exit::Killed | Exit::Other(_) => ("stopped".into(), "stopped before it finished".into()),
    };
    let output = Output::new(format!("$ {label} ({outcome})"), format!("{}[{note}]", capture.into_text()));
    Ok(if exit == Exit::Code(0) { output } else { output.failed() })
}

fn label(command: &str) -> String {
    let command = command.trim();
    let start: String = command.chars().take_while(|&character| character != '\n').take(TITLE_CHARACTERS).collect();
    if start == command { start } else { start + "…" }
}

reeve_plugin::export_tools!(shell_exec);
