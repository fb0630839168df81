//! `reeve session`.

mod compact;
mod list;
mod show;
mod undo;

use std::path::Path;

use reeve_engine::{SessionSummary, Sessions};

pub use self::list::parse_time;
use crate::exit::{Exit, Fatal, print, print_json};
use crate::flags::Place;
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the workspace's sessions: the pinned ones, then the most recently used
    List(list::Arguments),
    /// Print a session's facts and its conversation
    Show(show::Arguments),
    /// Give a session another title
    Rename {
        #[command(flatten)]
        which: Which,
        /// The new title
        #[arg(required = true)]
        title: Vec<String>,
    },
    /// Copy a session, also one that is in use, and print the copy's id
    Fork {
        #[command(flatten)]
        which: Which,
        /// Copy only the turns before this one, as `show` numbers them
        #[arg(long, value_name = "N")]
        before_turn: Option<u32>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Have a model sum a session up, so that it goes on from that summary
    Compact(Box<compact::Arguments>),
    /// Leave a session out of lists and of --continue, until it is resumed
    Archive(Which),
    /// Put an archived session back
    Unarchive(Which),
    /// Put a session first in lists
    Pin(Which),
    /// Put a pinned session back in its place
    Unpin(Which),
    /// Take back the changes that tools made to files in a session's last turn
    Undo(undo::Arguments),
    /// Delete sessions and free their space
    Delete {
        /// A session's id, or a unique start of it
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct Which {
    /// A session's id, a unique start of it, or `latest`
    #[arg(value_name = "SESSION")]
    name: String,
    #[command(flatten)]
    place: Place,
}

impl Which {
    pub fn find(&self, sessions: &Sessions) -> Result<SessionSummary, Fatal> {
        find(sessions, &self.name, &self.place.workspace()?)
    }
}

pub fn find(sessions: &Sessions, name: &str, workspace: &Path) -> Result<SessionSummary, Fatal> {
    Ok(if name == "latest" { sessions.latest(workspace) } else { sessions.find(name) }?)
}

pub fn run(command: Command) -> Result<Exit, Fatal> {
    let sessions = Sessions::open()?;
    let change = |which: Which, done: &str, act: &dyn Fn(&SessionSummary) -> Result<(), reeve_engine::Error>| {
        let session = which.find(&sessions)?;
        act(&session)?;
        print(&format!("{done} {}", session.id))
    };
    match command {
        Command::List(arguments) => list::run(&sessions, arguments),
        Command::Show(arguments) => show::run(&sessions, &arguments),
        Command::Compact(arguments) => compact::run(&sessions, *arguments),
        Command::Undo(arguments) => undo::run(&sessions, arguments),
        Command::Rename { which, title } => {
            change(which, "Renamed", &|session| sessions.rename(&session.id, &title.join(" ")))
        }
        Command::Archive(which) => change(which, "Archived", &|session| sessions.set_archived(&session.id, true)),
        Command::Unarchive(which) => change(which, "Unarchived", &|session| sessions.set_archived(&session.id, false)),
        Command::Pin(which) => change(which, "Pinned", &|session| sessions.set_pinned(&session.id, true)),
        Command::Unpin(which) => change(which, "Unpinned", &|session| sessions.set_pinned(&session.id, false)),
        Command::Fork { which, before_turn, json } => {
            let copy = sessions.fork(&which.find(&sessions)?.id, before_turn)?;
            if json {
                return print_json(&copy);
            }
            output::note(anstyle::Style::new(), "", &format!("To work in the copy: reeve --resume {}", copy.id));
            print(copy.id.as_str())
        }
        Command::Delete { ids } => {
            // One mistyped id deletes nothing.
            for session in ids.iter().map(|id| sessions.find(id)).collect::<Result<Vec<_>, _>>()? {
                sessions.delete(&session.id)?;
                print(&format!("Deleted {}", session.id))?;
            }
            Ok(Exit::Done)
        }
    }
}
