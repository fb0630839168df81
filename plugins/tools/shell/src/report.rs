//! How a command has fared, in words.

use reeve_plugin::Output;
use reeve_plugin::process::{Blocked, Exit};
use reeve_plugin::tasks::{News, Task};

use crate::capture::with_newline;

/// Short enough that the outcome still fits on the line.
const TITLE_CHARACTERS: usize = 60;

pub fn outcome(exit: &Exit) -> String {
    match exit {
        Exit::Code(code) => format!("exit {code}"),
        Exit::TimedOut => "timed out".into(),
        Exit::Interrupted => "interrupted".into(),
        Exit::Killed | Exit::Other(_) => "stopped".into(),
    }
}

pub fn ending(exit: &Exit) -> String {
    match exit {
        Exit::Code(code) => format!("exit code {code}"),
        _ => format!("{} before it finished", outcome(exit)),
    }
}

pub fn sandbox(blocked: Option<&Blocked>) -> String {
    let Some(Blocked { what, may_leave, .. }) = blocked else { return String::new() };
    let way_out = if *may_leave { " If the task needs that, call again with `unsandboxed` and a reason." } else { "" };
    format!("\n[Sandbox: {}{way_out}]", what.join(" "))
}

pub fn title(command: &str, outcome: &str, is_blocked: bool) -> String {
    format!("$ {} ({outcome}{})", label(command), if is_blocked { ", blocked by the sandbox" } else { "" })
}

pub fn label(command: &str) -> String {
    let command = command.trim();
    let start: String = command.chars().take_while(|&character| character != '\n').take(TITLE_CHARACTERS).collect();
    if start == command { start } else { start + "…" }
}

/// A new task comes with how to use it, as the model may not have that tool's schema.
pub fn news(News { task: Task { id, command, exit, .. }, output, matches, blocked, .. }: News, is_new: bool) -> Output {
    let (outcome, note) = match &exit {
        Some(exit) => (outcome(exit), ending(exit)),
        None if is_new => (
            format!("in the background as task {id}"),
            format!(
                "Running in the background as task {id}. You will be told when it ends. The tool `task` takes id {id} \
                 and action wait, poll, write (with input), watch (with pattern) or stop."
            ),
        ),
        None => (format!("task {id} runs on"), format!("Task {id} is still running.")),
    };
    let watched: String = matches.iter().map(|line| format!("[Matched: {line}]\n")).collect();
    let text = format!("{}{watched}[{note}]{}", with_newline(output), sandbox(blocked.as_ref()));
    let output = Output::new(title(&command, &outcome, blocked.is_some()), text);
    if matches!(exit, None | Some(Exit::Code(0) | Exit::Killed)) { output } else { output.failed() }
}
