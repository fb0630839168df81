//! `reeve session show`.

use reeve_engine::admin::{self, Remark, Speaker, moment};
use reeve_engine::{SessionSummary, Sessions};
use serde::Serialize;

use super::Which;
use crate::exit::{Exit, Fatal, print, print_json};
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    which: Which,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    session: SessionSummary,
    conversation: Vec<Remark>,
}

pub fn run(sessions: &Sessions, arguments: &Arguments) -> Result<Exit, Fatal> {
    let session = arguments.which.find(sessions)?;
    let shown = Shown { conversation: admin::remarks(sessions, &session.id)?, session };
    if arguments.json {
        return print_json(&shown);
    }
    let (mut text, mut turn) = (facts(&shown.session), 0);
    for remark in &shown.conversation {
        if std::mem::replace(&mut turn, remark.turn) != remark.turn {
            text += &format!("\n\nTurn {turn}, {}", moment(remark.time));
        }
        let mark = match remark.kind {
            Speaker::User => "> ",
            Speaker::Assistant => "  ",
            Speaker::Call => "  ✓ ",
            Speaker::FailedCall => "  ✗ ",
            Speaker::Summary => {
                text += "\n  Compacted, with this summary:";
                "  | "
            }
        };
        text.extend(remark.text.trim_end().lines().map(|line| format!("\n{}", format!("{mark}{line}").trim_end())));
    }
    print(&text)
}

fn facts(session: &SessionSummary) -> String {
    let filing = [(session.pinned, "pinned"), (session.archived, "archived")]
        .into_iter()
        .filter(|mark| mark.0)
        .map(|mark| mark.1);
    let rows = [
        ("Session", session.id.to_string()),
        ("Title", session.title.clone()),
        ("Workspace", session.workspace.clone()),
        ("Began", format!("{}, from {}", moment(session.created), session.origin)),
        ("Began in", session.folder.clone().unwrap_or_default()),
        ("Fork of", session.parent.clone().unwrap_or_default()),
        ("Model", session.model.clone()),
        ("Filed as", Vec::from_iter(filing).join(", ")),
    ];
    output::table(rows.into_iter().filter(|row| !row.1.is_empty()).map(|(name, value)| [name.into(), value]))
}
