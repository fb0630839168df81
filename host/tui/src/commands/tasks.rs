//! `/tasks` and `/stop`.

use reeve_engine::admin::{TaskExit, TaskState};

use super::misused;
use crate::chat::{Chat, Outcome, task_label};
use crate::look::{ACCENT, BAD, DIM, GOOD, PLAIN, STRONG};
use crate::picker::{Choice, Picker};
use crate::text::{Item, Table, Wrap, lines, span};
use crate::words::{self, t};

/// Its number, how it stands, and its command.
fn row(task: &TaskState) -> [ratatui::text::Span<'static>; 3] {
    let (state, style) = match task.exit {
        None => (t!("tasks.running"), GOOD),
        Some(TaskExit::Code(code)) => (t!("call.exit", code = code), if code == 0 { DIM } else { BAD }),
        Some(TaskExit::TimedOut) => (t!("tasks.timed_out"), BAD),
        Some(TaskExit::Killed | TaskExit::Interrupted) => (t!("call.stopped"), DIM),
    };
    [
        span(task.id.to_string(), ACCENT),
        span(format!("{state} · {}", words::duration(task.elapsed)), style),
        span(task_label(&task.command), if task.exit.is_none() { STRONG } else { PLAIN }),
    ]
}

fn table(tasks: &[TaskState]) -> Item {
    let cells = tasks.iter().map(|task| row(task).map(|cell| vec![cell]).into()).collect();
    Item::table(Table { alignments: Vec::new(), cells })
}

fn numbered(chat: &Chat, command: &str, number: &str) -> Result<TaskState, String> {
    let id: u32 = number.trim_start_matches('#').parse().map_err(|_| misused(command))?;
    chat.controls.tasks().into_iter().find(|task| task.id == id).ok_or_else(|| t!("tasks.missing", id = id))
}

pub fn tasks(chat: &mut Chat, number: &str) -> Outcome {
    let items = if number.is_empty() {
        match &chat.controls.tasks()[..] {
            [] => vec![Item::words(t!("tasks.none"), PLAIN)],
            all => vec![table(all), Item::words(t!("tasks.how"), DIM)],
        }
    } else {
        let task = numbered(chat, "tasks", number)?;
        let output = match task.recent.trim_end() {
            "" => vec![Item::words(t!("tasks.silent"), DIM)],
            recent => lines(recent, PLAIN, Wrap::Letters),
        };
        [table(&[task])].into_iter().chain(output.into_iter().map(|line| line.barred("│ ", DIM))).collect()
    };
    chat.transcript.answer(items);
    Ok(())
}

pub fn stop(chat: &mut Chat, which: &str) -> Outcome {
    let running: Vec<TaskState> = chat.controls.tasks().into_iter().filter(|task| task.exit.is_none()).collect();
    let id = match which {
        "" if running.len() > 1 && !chat.has_screen() => return Err(t!("tasks.several", n = running.len())),
        "" if running.len() > 1 => {
            let each = running.iter().map(|task| Choice::new(task.id.to_string(), task_label(&task.command)));
            let choices = each.chain([Choice::new("all", t!("tasks.all"))]).collect();
            chat.pick(Picker::new(t!("tasks.title"), choices), stop);
            return Ok(());
        }
        "" | "all" => None,
        number => Some(numbered(chat, "stop", number)?.id),
    };
    match (&chat.stop_tasks(id)[..], id) {
        ([], Some(id)) => return Err(t!("tasks.already_ended", id = id)),
        ([], None) => chat.transcript.say(&t!("tasks.none_running")),
        (stopped, _) => chat.transcript.say(&stopped.join("\n")),
    }
    Ok(())
}
