//! `shell_exec`.

use reeve_plugin::process::{self, Child, Command, Event, Exit, Request};
use reeve_plugin::tasks::{self, Terms, Wait};
use reeve_plugin::{Arguments, Error, Output, Result, settings};

use crate::capture::Capture;
use crate::report;

const MAX_TIMEOUT_MS: u64 = 600_000;
/// Long enough to see a command fail at once.
const FIRST_LOOK_MS: u32 = 300;
/// A program on a terminal that is silent for so long probably waits for input.
const PROMPT_QUIET_MS: u32 = 1500;
const PROMPT_WAIT_MS: u32 = 10_000;
/// Some models fill in every argument.
const NO_REASONS: [&str; 5] = ["", "false", "no", "none", "null"];
const LINGERING: &str = "\n[What it started is still running, until the session ends. Its output is lost, and you \
    cannot stop it. Next time use `background` rather than &.]";

#[derive(Arguments)]
pub struct Exec {
    #[argument(alias = "cmd")]
    command: String,
    /// Default: the workspace.
    workdir: Option<String>,
    /// Kill it after so long. At most 600000, or 3600000 in the background.
    timeout_ms: Option<u64>,
    /// For servers and watchers: return at once.
    #[argument(alias = "run_in_background")]
    background: Option<bool>,
    /// A regex: report matching lines as they appear.
    watch: Option<String>,
    /// Give it a terminal, to interact with it.
    tty: Option<bool>,
    /// Only after the sandbox blocked it: why it must run outside, for the user to approve.
    unsandboxed: Option<String>,
}

pub fn shell_exec(Exec { command, workdir, timeout_ms, background, watch, tty, unsandboxed }: Exec) -> Result<Output> {
    if command.trim().is_empty() {
        return Err(Error::new("`command` is empty. Give the command to run."));
    }
    let foreground_ms = (settings::get::<f64>("foreground_seconds")? * 1000.0).clamp(1.0, 590_000.0) as u32;
    let (timeout_ms, watch) = (timeout_ms.filter(|&ms| ms > 0), watch.filter(|pattern| !pattern.is_empty()));
    let (is_background, tty) = (background == Some(true), tty == Some(true));
    let wait = match () {
        () if is_background => Some(Wait::at_most(FIRST_LOOK_MS)),
        () if watch.is_some() => Some(Wait::at_most(foreground_ms)),
        () => tty.then(|| Wait { quiet_ms: Some(PROMPT_QUIET_MS), ..Wait::at_most(PROMPT_WAIT_MS.min(foreground_ms)) }),
    };
    let child = process::spawn(&Request {
        workdir: workdir.filter(|folder| !folder.is_empty()),
        timeout_ms,
        stdin: is_background,
        tty,
        unsandboxed: unsandboxed.filter(|reason| !NO_REASONS.contains(&&*reason.trim().to_ascii_lowercase())),
        linger: true,
        ..Request::new(Command::Script(command.clone()))
    })?;
    match wait {
        Some(wait) => {
            let id = tasks::adopt(child, &Terms { timeout_ms, watch, extra: None })?;
            Ok(report::news(tasks::read(id, &wait)?, true))
        }
        None => foreground(child, &command, timeout_ms, foreground_ms),
    }
}

fn foreground(child: Child, command: &str, timeout_ms: Option<u64>, foreground_ms: u32) -> Result<Output> {
    let (mut capture, mut blocked, mut lingering) = (Capture::default(), None, "");
    let exit = loop {
        let left = timeout_ms.is_none().then(|| u64::from(foreground_ms).saturating_sub(child.elapsed_ms()) as u32);
        if left == Some(0) {
            let id = tasks::adopt(child, &Terms::default())?;
            let mut news = tasks::read(id, &Wait::at_most(0))?;
            news.output = capture.into_text() + &news.output;
            return Ok(report::news(news, true));
        }
        match child.next(left) {
            Event::Stdout(bytes) | Event::Stderr(bytes) => capture.push(bytes),
            Event::Blocked(what) => blocked = Some(what),
            Event::Lingering => lingering = LINGERING,
            Event::Exited(exit) => break exit,
            Event::Pending | Event::Other(_) => {}
        }
    };
    let note = match (&exit, timeout_ms) {
        (Exit::TimedOut, Some(ms)) if ms < MAX_TIMEOUT_MS => {
            format!("timed out after {ms} ms and was stopped; if it needs longer, raise timeout_ms")
        }
        (Exit::TimedOut, _) => {
            format!("timed out after {MAX_TIMEOUT_MS} ms, the most allowed; run it in the background")
        }
        _ => report::ending(&exit),
    };
    let text = format!("{}[{note}]{}{lingering}", capture.into_text(), report::sandbox(blocked.as_ref()));
    let output = Output::new(report::title(command, &report::outcome(&exit), blocked.is_some()), text);
    Ok(if exit == Exit::Code(0) { output } else { output.failed() })
}
