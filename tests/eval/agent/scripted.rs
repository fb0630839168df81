//! A model that plays a task's reference solution through Reeve's real tools.

use anyhow::Result;
use scripted_model::{Reply, Server};
use serde_json::{Value, json};

use super::{Assignment, Reeve, Work};
use crate::task::{Step, Task};

/// Made up, like the server's counts of tokens, so that the sums of costs are exercised too.
const PRICE: &str = "providers.scripted.models.reference.price={input=3,cached=0.3,output=15}";

pub async fn work(reeve: &Reeve, assignment: &Assignment<'_>) -> Result<Work> {
    let server = Server::playing(script(assignment.task));
    let address = format!("providers.scripted.base_url={}", server.base_url());
    // A script has no reply for being sent back.
    let flags = ["--model", "scripted/reference", "-c", &address, "-c", PRICE, "-c", "nudge=false"];
    let mut work = reeve.work_watched(assignment, &flags, failed_call).await?;

    let sent = server.requests().pop().map(|last| last.contents("user").concat()).unwrap_or_default();
    if !assignment.task.turns.iter().all(|turn| sent.contains(turn.prompt.trim())) {
        work.troubles.push("the last request lacks one of the prompts".into());
    }
    Ok(work)
}

fn script(task: &Task) -> Vec<Reply> {
    let run = |command: &str| Reply::call("shell_exec", json!({"command": command}));
    let read = |path: &str| Reply::call("file_read", json!({"file_path": path}));
    // A real model must be able to use the toolchain.
    let mut replies = vec![run(task.language.probe())];
    for turn in &task.turns {
        for step in &turn.solution {
            match step {
                Step::Edit { edit, old, new } => replies.extend([
                    read(edit),
                    Reply::call("file_edit", json!({"file_path": edit, "old_string": old, "new_string": new})),
                ]),
                Step::Write { write, text } => {
                    replies.extend(task.has_file(write).then(|| read(write)));
                    replies.push(Reply::call("file_write", json!({"file_path": write, "content": text})));
                }
                Step::Run { run: command } => replies.push(run(command)),
            }
        }
        replies.push(Reply::text("Done."));
    }
    replies
}

fn failed_call(event: &Value) -> Option<String> {
    let text = event["text"].as_str().filter(|_| event["type"] == "tool_result" && event["is_error"] == true)?;
    Some(format!("the solution's {} failed: {text}", event["name"].as_str()?))
}
