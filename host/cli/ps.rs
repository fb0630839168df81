//! `reeve ps`.

use anstyle::Style;
use reeve_engine::Sessions;
use reeve_engine::admin::{Presence, moment, running};

use crate::exit::{Exit, Fatal, after_printing};
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { json }: &Arguments) -> Result<Exit, Fatal> {
    let sessions = running(&Sessions::open()?);
    if sessions.is_empty() && !json {
        output::note(Style::new(), "", "No session is running.");
        return Ok(Exit::Done);
    }
    let row = |Presence { id, pid, title, workspace, origin, started, busy, takes_messages }: &Presence| {
        let (state, messages) = (if *busy { "working" } else { "idle" }, if *takes_messages { "yes" } else { "no" });
        [
            id.to_string(),
            pid.to_string(),
            origin.clone(),
            state.into(),
            moment(*started),
            messages.into(),
            workspace.clone(),
            title.clone(),
        ]
    };
    let heading = ["ID", "PID", "ORIGIN", "STATE", "SINCE", "MESSAGES", "WORKSPACE", "TITLE"].map(String::from);
    let table = || output::table([heading].into_iter().chain(sessions.iter().map(row)));
    after_printing(if *json { output::json(&sessions) } else { output::text(&table()) }).map(|()| Exit::Done)
}
