//! `reeve session list`.

use std::path::PathBuf;

use anstyle::Style;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use reeve_engine::admin::moment;
use reeve_engine::{Filter, SessionSummary, Sessions};

use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::Place;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only those with each of these, in the title or the conversation
    keywords: Vec<String>,
    /// Only those used since then, as in 3d, 12h or 2030-01-31
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Those of every workspace, and archived ones too
    #[arg(long, conflicts_with = "workspace")]
    all: bool,
    /// Only the archived ones
    #[arg(long)]
    archived: bool,
    /// Each followed by its sub-agents
    #[arg(long)]
    agents: bool,
    /// Those that began in this folder or below it, in whichever workspace
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".", conflicts_with = "workspace")]
    cwd: Option<PathBuf>,
    /// Only those that this opened
    #[arg(long, value_parser = ["chat", "run", "acp", "mcp", "sdk"])]
    origin: Option<String>,
    #[command(flatten)]
    place: Place,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    let ago = || Timestamp::now().checked_sub(humantime::parse_duration(text).ok()?).ok();
    let local = || TimeZone::system().to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse()
        .ok()
        .or_else(local)
        .or_else(ago)
        .ok_or("give a duration such as 3d or 12h, or a date such as 2030-01-31")
}

pub fn run(sessions: &Sessions, arguments: Arguments) -> Result<Exit, Fatal> {
    let Arguments { keywords, since, all, archived, agents, cwd, origin, place, json } = arguments;
    if let Some(folder) = cwd.as_ref().filter(|folder| !folder.is_absolute() && !folder.is_dir()) {
        return Err(Fatal::usage(format!("--cwd: there is no folder {}; keywords go before --cwd", folder.display())));
    }
    let is_narrowed = !keywords.is_empty() || since.is_some() || origin.is_some() || cwd.is_some() || archived;
    let mut filter = Filter::default();
    filter.workspace = (!all && cwd.is_none()).then(|| place.workspace()).transpose()?;
    (filter.folder, filter.keywords, filter.since, filter.origin) = (cwd, keywords, since, origin);
    (filter.with_archived, filter.with_agents) = (all || archived, agents);
    let mut found = sessions.list(&filter)?;
    let mut is_kept = true;
    found.retain(|session| {
        if session.agent.is_none() {
            is_kept = session.archived || !archived;
        }
        is_kept
    });

    if json || !found.is_empty() {
        let printed =
            if json { output::json(&found) } else { output::text(&table(&found, filter.workspace.is_none())) };
        return after_printing(printed).map(|()| Exit::Done);
    }
    let none = match (is_narrowed, all) {
        (true, true) => "No session matches.",
        (true, false) => "No session matches here; --all looks in any others.",
        (false, true) => "There are no sessions.",
        (false, false) => "There are no sessions in this workspace; --all lists any others.",
    };
    output::note(Style::new(), "", none);
    Ok(Exit::Done)
}

fn table(sessions: &[SessionSummary], with_workspace: bool) -> String {
    let row = |session: &SessionSummary| {
        let marks = [(session.pinned, "[pinned] "), (session.archived, "[archived] ")]
            .map(|(has, mark)| if has { mark } else { "" });
        let above = |session: &&SessionSummary| {
            session.agent.as_ref().and_then(|agent| sessions.iter().find(|other| agent.parent == other.id))
        };
        let depth = std::iter::successors(Some(session), above).count();
        let agent = session
            .agent
            .as_ref()
            .map(|agent| format!("{}└ [{}, {}] ", "· ".repeat(depth.saturating_sub(2)), agent.kind, agent.status));
        let place = if with_workspace && agent.is_none() { format!(" ({})", session.workspace) } else { String::new() };
        [
            session.id.to_string(),
            moment(session.updated),
            format!("{:5}", session.turns),
            agent.unwrap_or_default() + &marks.concat() + &session.title + &place,
        ]
    };
    output::table([["ID", "LAST USED", "TURNS", "TITLE"].map(String::from)].into_iter().chain(sessions.iter().map(row)))
}
