//! The work that the scripted model asks for.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use scripted_model::{Reply, Request, Server};
use serde_json::{Value, json};

use super::files::{self, Group, LEDGER};
use super::site::WINDOW_TOKENS;

/// Precedes the number that tells a command, or a sub-agent's work, from every other.
pub const MARK: &str = "mark-";
const PAUSE: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    SlowReply,
    Patch,
    LargeWrite,
    NewFile,
    /// One that takes no time.
    Command,
    SlowCommands,
    /// It leaves a daemon.
    Task,
    /// A sub-agent makes a patch while its parent runs commands.
    SubAgent,
    /// At most one in a turn.
    Compaction,
}

impl Step {
    pub const ALL: [Self; 9] = [
        Self::SlowReply,
        Self::Patch,
        Self::LargeWrite,
        Self::NewFile,
        Self::Command,
        Self::SlowCommands,
        Self::Task,
        Self::SubAgent,
        Self::Compaction,
    ];

    /// Up to two other steps, this one, and one more. Also gives its place.
    pub fn among_others(self, dice: &mut fastrand::Rng) -> (Vec<Self>, usize) {
        let (mut steps, place) = (Vec::from_iter(Self::ALL.into_iter().filter(|step| *step != self)), dice.usize(0..3));
        dice.shuffle(&mut steps);
        steps.truncate(place + 1);
        steps.insert(place, self);
        (steps, place)
    }

    fn reply(self, work: &Path) -> Result<Reply> {
        let look = || Reply::call("file_list", json!({}));
        Ok(match self {
            Self::SlowReply => look().saying("I will look first.").thinking("Where is it?").paced(PAUSE),
            Self::Patch => patch(Group::Small, work)?,
            Self::LargeWrite => patch(Group::Large, work)?,
            Self::NewFile => {
                let (path, content) = files::new_file(fresh_number());
                Reply::call("file_write", json!({"file_path": path, "content": content}))
            }
            Self::Command => Reply::calls([command(fresh_number(), "true")]),
            Self::SlowCommands => Reply::calls([(); 3].map(|()| command(fresh_number(), "sleep 0.01 | cat"))),
            Self::Task => {
                let (name, mut arguments) = command(fresh_number(), "(setsid sleep 300 >/dev/null 2>&1 &); sleep 0.1");
                arguments["background"] = true.into();
                Reply::calls([(name, arguments), ("task", json!({"action": "list"}))])
            }
            Self::SubAgent => {
                let start =
                    json!({"type": "worker", "prompt": format!("Leave {MARK}{}.", fresh_number()), "background": true});
                let meanwhile = [(); 5].map(|()| command(fresh_number(), "true"));
                Reply::calls(
                    [("agent", start)].into_iter().chain(meanwhile).chain([("agent", json!({"action": "wait"}))]),
                )
            }
            Self::Compaction => look().counting(WINDOW_TOKENS / 100 * 91),
        })
    }
}

/// Plays the steps, and then `ending` for as long as it is asked. `before` hears of each by its place.
pub fn serve(work: PathBuf, steps: &[Step], ending: Reply, mut before: impl FnMut(usize) + Send + 'static) -> Server {
    let (steps, mut places) = (steps.to_vec(), 0..);
    Server::recording(move |request| {
        let reply = if request.body.contains("Write a handoff summary") {
            Ok(Reply::text("## Goal\nGo on.").paced(PAUSE))
        } else if request.body.contains("You are a sub-agent") {
            for_sub_agent(request, &work)
        } else {
            let place = places.next().unwrap_or_default();
            before(place);
            steps.get(place).map_or_else(|| Ok(ending.clone()), |step| step.reply(&work))
        };
        reply.unwrap_or_else(|fault| Reply::error(400, &format!("{fault:#}")))
    })
}

fn for_sub_agent(request: &Request, work: &Path) -> Result<Reply> {
    match request.contents("tool").len() {
        0 => patch(Group::Delegated, work),
        1 => Ok(Reply::calls(files::number_after(MARK, &request.body).map(|mark| command(mark, "true")))),
        _ => Ok(Reply::text("It is done.")),
    }
}

pub fn fresh_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn patch(group: Group, work: &Path) -> Result<Reply> {
    Ok(Reply::call("apply_patch", json!({"patch": group.patch(work, fresh_number())?})))
}

fn command(mark: u64, then: &str) -> (&'static str, Value) {
    ("shell_exec", json!({"command": format!("echo {MARK}{mark} >> {LEDGER}; {then}")}))
}
