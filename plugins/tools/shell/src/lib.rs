//! `shell_exec`.

mod capture;

use reeve_plugin::process::{self, Blocked, Command, Event, Exit, Request};
use reeve_plugin::{Arguments, Error, Output, Result};

use crate::capture::Capture;

const DEFAULT_TIMEOUT_MS: u64 = 120_000;
const MAX_TIMEOUT_MS: u64 = 600_000;
/// Short enough that the outcome still fits on the line.
const TITLE_CHARACTERS: usize = 60;
/// Some models fill in every argument.
const NO_REASONS: [&str; 5] = ["", "false", "no", "none", "null"];
const LINGERING: &str = "\n[What it started is still running, until the session ends. Later commands can connect \
    to it but not stop it, so restart a server on another port. Its output is lost unless it goes to a file.]";

#[derive(Arguments)]
struct Exec {
    #[argument(alias = "cmd")]
    command: String,
    /// Folder to run in. Default: the workspace.
    workdir: Option<String>,
    /// Default 120000, at most 600000.
    timeout_ms: Option<u64>,
    /// Only after the sandbox blocked it: why it must run outside, for the user to approve.
    unsandboxed: Option<String>,
}

fn shell_exec(Exec { command, workdir, timeout_ms, unsandboxed }: Exec) -> Result<Output> {
    if command.trim().is_empty() {
        return Err(Error::new("`command` is empty. Give the command to run."));
    }
    let timeout_ms = timeout_ms.filter(|&ms| ms > 0).unwrap_or(DEFAULT_TIMEOUT_MS).min(MAX_TIMEOUT_MS);
    let label = label(&command);
    let child = process::spawn(&Request {
        workdir: workdir.filter(|folder| !folder.is_empty()),
        timeout_ms: Some(timeout_ms),
        unsandboxed: unsandboxed.filter(|reason| !NO_REASONS.contains(&&*reason.trim().to_ascii_lowercase())),
        linger: true,
        ..Request::new(Command::Script(command))
    })?;
    let (mut capture, mut remarks, mut mark) = (Capture::default(), String::new(), "");
    let exit = loop {
        match child.next(None) {
            Event::Stdout(bytes) | Event::Stderr(bytes) => capture.push(bytes),
            Event::Blocked(blocked) => {
                remarks += &describe(&blocked);
                mark = ", blocked by the sandbox";
            }
            Event::Lingering => remarks += LINGERING,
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
    let output =
        Output::new(format!("$ {label} ({outcome}{mark})"), format!("{}[{note}]{remarks}", capture.into_text()));
    Ok(if exit == Exit::Code(0) { output } else { output.failed() })
}

fn describe(Blocked { what, may_leave, .. }: &Blocked) -> String {
    let way_out = if *may_leave { " If the task needs that, call again with `unsandboxed` and a reason." } else { "" };
    format!("\n[Sandbox: {}{way_out}]", what.join(" "))
}

fn label(command: &str) -> String {
    let command = command.trim();
    let start: String = command.chars().take_while(|&character| character != '\n').take(TITLE_CHARACTERS).collect();
    if start == command { start } else { start + "…" }
}

reeve_plugin::export_tools!(shell_exec);
