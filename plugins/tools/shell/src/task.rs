//! `task`.

use reeve_plugin::tasks::{self, Task, Wait};
use reeve_plugin::{Arguments, Output, Result};

use crate::report;

const DEFAULT_WAIT_MS: u32 = 120_000;
/// How long a response to input, or a killed command's end, is waited for.
const RESPONSE_MS: u32 = 5000;
const RESPONSE_QUIET_MS: u32 = 500;

#[derive(Arguments)]
pub struct Request {
    action: Action,
    /// May be left out if there is one task.
    #[argument(alias = "task_id", alias = "task")]
    id: Option<u32>,
    /// For wait and write: the longest wait. Default 120000 and 5000, at most 600000.
    timeout_ms: Option<u32>,
    /// For write, sent as it is: end a line with a newline. On a terminal, \u0003 is Ctrl-C.
    #[argument(alias = "text", alias = "stdin", alias = "chars")]
    input: Option<String>,
    /// For write: then end its input.
    close: Option<bool>,
    /// For watch and wait: a regex for the lines to report.
    #[argument(alias = "watch")]
    pattern: Option<String>,
}

#[derive(Arguments)]
enum Action {
    List,
    Poll,
    Wait,
    Write,
    Watch,
    Stop,
}

pub fn task(Request { action, id, timeout_ms, input, close, pattern }: Request) -> Result<Output> {
    let all = tasks::list();
    let id = match (&action, id, &all[..]) {
        (Action::List, ..) | (_, None, []) => return Ok(list(&all)),
        (_, Some(id), _) | (_, None, &[Task { id, .. }]) => id,
        _ => return Err("There are several tasks, so give `id`.".into()),
    };
    let (timeout_ms, pattern) = (timeout_ms.filter(|ms| *ms > 0), pattern.filter(|pattern| !pattern.is_empty()));
    if matches!((&action, &pattern), (Action::Watch, _) | (Action::Wait, Some(_))) {
        tasks::watch(id, pattern.as_deref())?;
    }
    let wait = match action {
        Action::List | Action::Poll | Action::Watch => Wait::at_most(0),
        Action::Wait => Wait::at_most(timeout_ms.unwrap_or(DEFAULT_WAIT_MS)),
        Action::Write => {
            tasks::write(id, input.unwrap_or_default().as_bytes(), close == Some(true))?;
            Wait { quiet_ms: Some(RESPONSE_QUIET_MS), ..Wait::at_most(timeout_ms.unwrap_or(RESPONSE_MS)) }
        }
        Action::Stop => {
            tasks::watch(id, None)?;
            tasks::stop(id)?;
            Wait::at_most(RESPONSE_MS)
        }
    };
    Ok(report::news(tasks::read(id, &wait)?, false))
}

fn list(all: &[Task]) -> Output {
    let line = |Task { id, command, exit, elapsed_ms, .. }: &Task| {
        let state = exit.as_ref().map_or("running".into(), report::outcome);
        format!("{id}: {} ({state}, {} s)\n", report::label(command), elapsed_ms / 1000)
    };
    match all {
        [] => Output::new("No tasks", "There are no tasks."),
        _ => Output::new("Listed the tasks", all.iter().map(line).collect::<String>()),
    }
}
