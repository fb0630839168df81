//! `make eval`: gives the tasks in `tasks/` to an agent, and judges its work.

mod agent;
mod baseline;
mod judge;
mod options;
mod process;
mod report;
mod spend;
mod task;
mod toolchain;

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use reeve_types::text;
use serde_json::json;
use tempfile::TempDir;
use tokio::signal::unix::{SignalKind, signal};

use crate::agent::{Agent, Assignment, Work};
use crate::baseline::Comparison;
use crate::judge::Court;
use crate::options::Options;
use crate::report::{Destination, Outcome, Report, Total};
use crate::task::Task;

const HARNESS_ONLY: &str = "This checks the harness only. The model is scripted to play each reference solution, and \
    its tokens and\nprices are made up. To measure an agent, give MODEL=PROVIDER/MODEL or AGENT='COMMAND'.";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    // Dropping the run ends its processes, and removes its copy of the keys.
    let code = tokio::select! {
        result = evaluate(&options) => result.map(|holds| u8::from(!holds)).unwrap_or_else(|error| {
            eprintln!("error: {}", text::for_terminal(&format!("{error:#}")));
            2
        }),
        _ = interrupt.recv() => 130,
        _ = terminate.recv() => 143,
    };
    Ok(code.into())
}

/// Says whether the harness is sound and nothing has regressed.
async fn evaluate(options: &Options) -> Result<bool> {
    let (agent, tasks) = (options.agent()?, choose_tasks(options)?);
    let saved = options.baseline.as_deref().map(Report::load).transpose()?;
    saved.iter().try_for_each(|saved| baseline::check(saved, &tasks, agent.is_scripted()))?;
    let destination = options.save.as_deref().map(Destination::open).transpose()?;
    let court = Court::open(&tasks, options.judge_timeout).await?;
    if let Some(folder) = &options.keep {
        let made = fs::DirBuilder::new().mode(0o700).create(folder);
        made.with_context(|| format!("cannot make {}; --keep takes a new folder", folder.display()))?;
    }

    // A run may take hours, so rows show as they come, beside JSON too.
    let mut table: Box<dyn Write> = if options.json { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
    let mut report = Report::new(agent.name(), agent.is_scripted());
    writeln!(table, "Evaluating {}.\n\n{}", report.agent, report::heading())?;
    for task in &tasks {
        // Not beside the earlier tasks' work, unless that is to be kept.
        let scratch = private_folder()?;
        let folder = options.keep.as_deref().unwrap_or(scratch.path()).canonicalize()?.join(&task.name);
        let outcome = attempt(&agent, &court, task, &folder).await.with_context(|| task.name.clone())?;
        writeln!(table, "{}", report::outcome_lines(&outcome))?;
        report.tasks.push(outcome);
    }
    destination.map(|destination| destination.save(&report)).transpose()?;

    let total = Total::of(&report.tasks);
    writeln!(table, "{}", report::total_line("total", &total))?;
    let comparison = saved.map(|saved| Comparison::of(&saved, &report, options.tolerance));
    for paragraph in comparison.iter().map(Comparison::text).chain(report.is_scripted.then(|| HARNESS_ONLY.into())) {
        writeln!(table, "\n{paragraph}")?;
    }
    if options.json {
        let mut whole = json!(report);
        (whole["total"], whole["comparison"]) = (json!(total), json!(comparison));
        writeln!(io::stdout(), "{whole:#}")?;
    }
    let is_sound = !report.is_scripted || total.passed == total.tasks;
    Ok(is_sound && comparison.is_none_or(|comparison| comparison.regressions.is_empty()))
}

fn choose_tasks(options: &Options) -> Result<Vec<Task>> {
    let all = task::select(&options.tasks, &options.only)?.into_iter();
    let (tasks, sessions): (Vec<_>, Vec<_>) = all.partition(|task| task.turns.len() == 1 || options.can_continue());
    if !sessions.is_empty() {
        let names: Vec<&str> = sessions.iter().map(|task| &*task.name).collect();
        let reason = format!("without CONTINUE='COMMAND' the agent cannot do the later turns of {}", names.join(", "));
        ensure!(!tasks.is_empty(), reason);
        eprintln!("warning: {reason}, so those are left out");
    }
    Ok(tasks)
}

async fn attempt(agent: &Agent, court: &Court, task: &Task, folder: &Path) -> Result<Outcome> {
    let assignment = Assignment { task, toolchain: court.toolchain(task.language), folder };
    let (workspace, mut notes) = (assignment.workspace(), Vec::new());
    task.write_files(&workspace)?;
    court.set_up(task, &workspace).await?;
    task::commit(&workspace)?;
    if agent.is_scripted() {
        let before = court.judge(task, &workspace).await?;
        notes.extend(before.has_passed().then(|| "the judge passes before any work".to_owned()));
        notes.extend(before.0.status.is_none().then(|| "the judge runs out of time before any work".to_owned()));
    }

    let started = Instant::now();
    let Work { spend, troubles } = agent.work(&assignment).await?;
    let seconds = started.elapsed().as_millis() as f64 / 1000.0;
    notes.extend(troubles);

    let verdict = court.judge(task, &workspace).await?;
    fs::write(folder.join("judge.log"), verdict.0.transcript())?;
    notes.extend((!verdict.has_passed()).then(|| verdict.reason()));
    // A real agent may stumble and still finish. A reference solution may not.
    let passed = if agent.is_scripted() { notes.is_empty() } else { verdict.has_passed() };
    Ok(Outcome { name: task.name.clone(), revision: task.revision.clone(), passed, spend, seconds, notes })
}

fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("eval-").permissions(fs::Permissions::from_mode(0o700)).tempdir()
}
