//! `reeve inspect trace`.

use std::path::PathBuf;

use reeve_engine::{SessionSummary, Sessions};
use reeve_report::trace::{Finding, Totals, Trace, Tracer, TranscriptOptions, transcript};
use serde::Serialize;

use super::{page, save, timeline};
use crate::exit::{Exit, Fatal, after_printing, print};
use crate::output;
use crate::session::Which;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    which: Which,
    /// Only this turn, counting from 1
    #[arg(long, value_name = "ID")]
    turn: Option<u32>,
    /// Print JSON
    #[arg(long, conflicts_with_all = ["html", "web"])]
    json: bool,
    /// Print only the loops, the repeated failures, and the cache misses with their causes
    #[arg(long, conflicts_with_all = ["html", "web"])]
    analyze: bool,
    /// Print all that was said, as labelled plain text
    #[arg(long, conflicts_with_all = ["json", "analyze", "html", "web"])]
    transcript: bool,
    #[command(flatten)]
    wording: Wording,
    #[command(flatten)]
    page: page::Arguments,
}

#[derive(clap::Args)]
#[group(multiple = true, requires = "transcript", conflicts_with_all = ["json", "analyze", "html", "web"])]
struct Wording {
    /// Write the transcript to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Leave the model's reasoning out of the transcript
    #[arg(long)]
    no_reasoning: bool,
    /// Cut each tool result in the transcript to this many characters [default: whole]
    #[arg(long, value_name = "N")]
    max_observation: Option<usize>,
}

#[derive(Serialize)]
struct Analysis<'a> {
    version: u32,
    session: &'a SessionSummary,
    totals: &'a Totals,
    findings: &'a [Finding],
}

pub fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    let Arguments { which, turn, json, analyze, transcript, wording, page } = arguments;
    let sessions = Sessions::open()?;
    let tracer = Tracer::new(&sessions, which.find(&sessions)?.id)?;
    if page.is_wanted() {
        return page::run(&page, tracer, turn);
    }
    let trace = if json && !analyze { tracer.load(turn) } else { tracer.outline(turn) }?;
    if transcript {
        return write_transcript(&trace, wording);
    }
    let Trace { version, session, totals, findings, .. } = &trace;
    let printed = match (analyze, json) {
        (true, true) => output::json(&Analysis { version: *version, session, totals, findings }),
        (true, false) => output::text(&timeline::analysis(&trace)),
        (false, true) => output::json(&trace),
        (false, false) => output::text(&timeline::describe(&trace)),
    };
    after_printing(printed).map(|()| Exit::Done)
}

fn write_transcript(trace: &Trace, Wording { output, no_reasoning, max_observation }: Wording) -> Result<Exit, Fatal> {
    let text = transcript(trace, &TranscriptOptions { with_reasoning: !no_reasoning, max_observation });
    match output {
        Some(path) => save(&path, text.as_bytes()).map(|()| Exit::Done),
        None => print(&text),
    }
}
