//! `reeve inspect stats`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use reeve_engine::{Filter, SessionSummary, Sessions};
use reeve_report::counted;
use reeve_report::stats::{Activity, Calls, Latency, Period, Requests, Stats};

use super::figures::{UNKNOWN, cache_share, cost, duration};
use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::Place;
use crate::output;
use crate::session::{self, parse_time};

#[derive(clap::Args)]
pub struct Arguments {
    /// A session's id, a unique start of it, or `latest` [default: all]
    session: Option<String>,
    /// Only what happened since then, as in 3d, 12h or 2030-01-31
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Only what happened before then
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    until: Option<Timestamp>,
    /// Only this workspace's sessions [default: every workspace's]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { session, since, until, workspace, json }: Arguments) -> Result<Exit, Fatal> {
    if since.zip(until).is_some_and(|(since, until)| since >= until) {
        return Err(Fatal::usage("--since must be earlier than --until"));
    }
    let sessions = Sessions::open()?;
    let stats = Stats::gather(&sessions, &choose(&sessions, session, workspace)?, Period { since, until })?;
    stats.warnings.iter().for_each(|warning| output::warning(warning));
    after_printing(if json { output::json(&stats) } else { output::text(&describe(&stats)) }).map(|()| Exit::Done)
}

fn choose(sessions: &Sessions, name: Option<String>, workspace: Option<PathBuf>) -> Result<Vec<SessionSummary>, Fatal> {
    if let Some(name) = name {
        return Ok(vec![session::find(sessions, &name, &Place { workspace }.workspace()?)?]);
    }
    let mut filter = Filter::default();
    (filter.workspace, filter.with_archived) = (workspace, true);
    Ok(sessions.list(&filter)?)
}

fn describe(Stats { sessions, turns, total, by_model, by_tool, by_day, .. }: &Stats) -> String {
    if *sessions == 0 {
        return "No stored session has done anything there and then.".into();
    }
    let of_model = |(name, requests): (&String, &Requests)| (output::one_line(name), of_requests(requests));
    let of_tool = |(name, Calls { calls, failed_calls, latency_ms }): (&String, &Calls)| {
        (output::one_line(name), [vec![calls.to_string(), failed_calls.to_string()], of_latency(latency_ms)].concat())
    };
    let of_day = |(day, Activity { requests, tool_calls, .. }): (&str, &Activity)| {
        (day.to_owned(), [of_requests(requests), vec![tool_calls.to_string()]].concat())
    };
    let days = by_day.iter().map(|(day, activity)| (day.as_str(), activity)).chain([("Total", total)]);
    let columns = "REQUESTS FAILED MEDIAN P95 INPUT CACHED OUTPUT COST";
    let unpriced = total.requests.spent.unpriced_requests;
    let parts = [
        format!("{}, {}\n", counted(*sessions as usize, "session"), counted(*turns as usize, "turn")),
        table(&format!("MODEL {columns}"), by_model.iter().map(of_model).collect()),
        table("TOOL CALLS FAILED MEDIAN P95", most_used_first(by_tool).into_iter().map(of_tool).collect()),
        table(&format!("DAY {columns} CALLS"), days.map(of_day).collect()),
        match unpriced {
            0 => String::new(),
            _ => format!(
                "The cost of {} is unknown, for want of a price or of a count.",
                counted(unpriced as usize, "request")
            ),
        },
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn most_used_first(tools: &BTreeMap<String, Calls>) -> Vec<(&String, &Calls)> {
    let mut tools = Vec::from_iter(tools);
    tools.sort_by_key(|(_, tool)| std::cmp::Reverse(tool.calls));
    tools
}

fn of_requests(Requests { spent, latency_ms, .. }: &Requests) -> Vec<String> {
    let counts = vec![spent.requests.to_string(), spent.failed_requests.to_string()];
    let used = vec![spent.usage.input.to_string(), cache_share(spent), spent.usage.output.to_string(), cost(spent)];
    [counts, of_latency(latency_ms), used].concat()
}

fn of_latency(latency: &Latency) -> Vec<String> {
    [50, 95].map(|percent| latency.percentile(percent).map_or(UNKNOWN.into(), duration)).into()
}

/// Each row is a name and its figures, which are set to the right. No rows make no table.
fn table(heading: &str, mut rows: Vec<(String, Vec<String>)>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut titles = heading.split(' ').map(String::from);
    rows.insert(0, (titles.next().unwrap_or_default(), titles.collect()));
    let width = |column: usize| rows.iter().map(|(_, figures)| figures[column].len()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].1.len()).map(width).collect();
    output::table(rows.into_iter().map(|(name, figures)| {
        let cells: Vec<String> = figures.iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}")).collect();
        [name, cells.join("  ")]
    }))
}
