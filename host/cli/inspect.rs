//! `reeve inspect`.

use reeve_engine::{AuditRecord, Sessions};

use crate::exit::{Exit, Fatal, after_printing};
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print every effect, refusal and model request, oldest first
    Audit {
        /// A session's id, or a unique start of it [default: all]
        session: Option<String>,
        /// Print one JSON object on each line
        #[arg(long)]
        json: bool,
    },
}

pub fn run(Command::Audit { session, json }: Command) -> Result<Exit, Fatal> {
    let mut printed = Ok(());
    Sessions::open()?.audit(session.as_deref(), |record| {
        printed = if json { output::json(&record) } else { output::text(&describe(&record)) };
        printed.is_ok()
    })?;
    after_printing(printed).map(|()| Exit::Done)
}

fn describe(AuditRecord { time, session, plugin, capability, target, outcome, by, .. }: &AuditRecord) -> String {
    let kind = capability.split(':').next().unwrap_or_default();
    let line =
        format!("{time}  {session}  {:11}  {outcome:10}  by {by:9}  {kind} {target}", plugin.as_deref().unwrap_or("-"));
    // A line break in a command could pass for another record.
    output::one_line(&line)
}
