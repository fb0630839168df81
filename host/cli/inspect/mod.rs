//! `reeve inspect`.

mod export;
mod figures;
mod manifest;
mod page;
mod stats;
mod timeline;
mod trace;

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use reeve_engine::admin::{self, ListedRule};
use reeve_engine::{AuditRecord, Sessions};

use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::Sources;
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a session's timeline: requests, calls, effects, refusals, nudges and checks
    Trace(Box<trace::Arguments>),
    /// Print calls, latency, tokens, cache share and cost, by model, tool and day
    Stats(Box<stats::Arguments>),
    /// Print all that is stored, as JSON Lines
    Export(export::Arguments),
    /// Print every effect, refusal and model request, oldest first
    Audit {
        /// A session's id, or a unique start of it [default: all]
        session: Option<String>,
        /// Print one JSON object on each line
        #[arg(long)]
        json: bool,
    },
    /// Print each part of what the model is sent, with its size
    Manifest(Box<manifest::Arguments>),
    /// Print the nudge and output rules, in the order in which they apply
    Rules {
        /// Only the built-in ones, as they are with no configuration
        #[arg(long)]
        builtin: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        sources: Sources,
    },
}

pub fn run(command: Command) -> Result<Exit, Fatal> {
    match command {
        Command::Trace(arguments) => trace::run(*arguments),
        Command::Stats(arguments) => stats::run(*arguments),
        Command::Export(arguments) => export::run(arguments),
        Command::Audit { session, json } => audit(session.as_deref(), json),
        Command::Manifest(arguments) => manifest::run(*arguments),
        Command::Rules { builtin, json, sources } => rules(&sources, builtin, json),
    }
}

/// A new file is for the user alone, as the database is.
fn create(path: &Path) -> Result<File, Fatal> {
    File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path)
        .map_err(|error| unwritable(path, &error))
}

fn save(path: &Path, bytes: &[u8]) -> Result<(), Fatal> {
    create(path)?.write_all(bytes).map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &io::Error) -> Fatal {
    Fatal::failed(format!("cannot write {}: {error}", path.display()))
}

fn rules(sources: &Sources, is_built_in: bool, json: bool) -> Result<Exit, Fatal> {
    let (rules, warnings) = admin::rules(&sources.load(None)?, is_built_in)?;
    warnings.iter().for_each(|warning| output::warning(warning));
    let row = |ListedRule { kind, name, enabled, source, rule, description, options, .. }: &ListedRule| {
        let base = if rule == name { String::new() } else { format!("{rule}: ") };
        let options = options.as_object().filter(|keys| !keys.is_empty()).map(|_| format!(" {options}"));
        let about = output::one_line(&format!("{base}{description}{}", options.unwrap_or_default()));
        [(*kind).into(), output::one_line(name), if *enabled { "on" } else { "off" }.into(), source.clone(), about]
    };
    let printed = if json { output::json(&rules) } else { output::text(&output::table(rules.iter().map(row))) };
    after_printing(printed).map(|()| Exit::Done)
}

fn audit(session: Option<&str>, json: bool) -> Result<Exit, Fatal> {
    let mut printed = Ok(());
    Sessions::open()?.audit(session, |record| {
        printed = if json { output::json(&record) } else { output::text(&describe(&record)) };
        printed.is_ok()
    })?;
    after_printing(printed).map(|()| Exit::Done)
}

fn describe(AuditRecord { time, session, agent, plugin, capability, target, outcome, by, .. }: &AuditRecord) -> String {
    let kind = capability.split(':').next().unwrap_or_default();
    let line =
        format!("{time}  {session}  {:11}  {outcome:10}  by {by:9}  {kind} {target}", plugin.as_deref().unwrap_or("-"));
    let line = agent.iter().fold(line, |line, agent| format!("{line}  (agent {agent})"));
    // A line break in a command could pass for another record.
    output::one_line(&line)
}
