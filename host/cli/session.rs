//! `reeve session`.

use anstyle::Style;
use jiff::tz::TimeZone;
use reeve_engine::{SessionSummary, Sessions};

use crate::exit::{Exit, Fatal, after_printing};
use crate::{Place, output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the workspace's sessions, most recently used first
    List {
        /// List those of every workspace
        #[arg(long, conflicts_with = "workspace")]
        all: bool,
        #[command(flatten)]
        place: Place,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Delete sessions and free their space
    Delete {
        /// A session's id, or a unique start of it
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
}

pub fn run(command: Command) -> Result<Exit, Fatal> {
    let sessions = Sessions::open()?;
    match command {
        Command::List { all, place, json } => {
            let workspace = if all { None } else { Some(place.workspace()?) };
            let found = sessions.list(workspace.as_deref())?;
            match (json, found.is_empty()) {
                (true, _) => after_printing(output::json(&found))?,
                (false, false) => after_printing(output::text(&table(&found, all)))?,
                (false, true) if all => output::note(Style::new(), "", "There are no sessions."),
                (false, true) => {
                    output::note(Style::new(), "", "There are no sessions in this workspace; --all lists any others.")
                }
            }
        }
        Command::Delete { ids } => {
            // One mistyped id deletes nothing.
            for session in ids.iter().map(|id| sessions.find(id)).collect::<Result<Vec<_>, _>>()? {
                sessions.delete(&session.id)?;
                after_printing(output::text(&format!("Deleted {}", session.id)))?;
            }
        }
    }
    Ok(Exit::Done)
}

fn table(sessions: &[SessionSummary], with_workspace: bool) -> String {
    let id_width = sessions.iter().map(|session| session.id.as_str().len()).max().unwrap_or(0).max(2);
    let row =
        |id: &str, used: &str, turns: &str, rest: &str| format!("{id:id_width$}  {used:16}  {turns:>5}  {rest}\n");
    let mut table = row("ID", "LAST USED", "TURNS", "TITLE");
    for session in sessions {
        let used = session.updated.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string();
        let title =
            if with_workspace { format!("{} ({})", session.title, session.workspace) } else { session.title.clone() };
        table += &row(session.id.as_str(), &used, &session.turns.to_string(), &title);
    }
    table
}
