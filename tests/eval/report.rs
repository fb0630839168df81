//! The results of a run, which are also what a baseline holds.

use std::io::Write;
use std::path::Path;
use std::{fs, iter};

use anyhow::{Context, Result, ensure};
use reeve_types::text;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::spend::Spend;

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
pub struct Report {
    version: u32,
    pub agent: String,
    /// Then the figures say nothing of any model.
    pub is_scripted: bool,
    pub tasks: Vec<Outcome>,
}

#[derive(Deserialize, Serialize)]
pub struct Outcome {
    pub name: String,
    pub revision: String,
    pub passed: bool,
    #[serde(flatten)]
    pub spend: Spend,
    /// The agent's time, without the judge's.
    pub seconds: f64,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Total {
    pub tasks: usize,
    pub passed: usize,
    #[serde(flatten)]
    pub spend: Spend,
    pub seconds: f64,
}

impl Total {
    pub fn of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Self {
        let nothing = Self { tasks: 0, passed: 0, spend: Spend::NOTHING, seconds: 0.0 };
        outcomes.into_iter().fold(nothing, |total, outcome| Self {
            tasks: total.tasks + 1,
            passed: total.passed + usize::from(outcome.passed),
            spend: total.spend + outcome.spend,
            seconds: total.seconds + outcome.seconds,
        })
    }
}

impl Report {
    pub fn new(agent: String, is_scripted: bool) -> Self {
        Self { version: VERSION, agent, is_scripted, tasks: Vec::new() }
    }

    pub fn load(path: &Path) -> Result<Self> {
        let advice = || format!("{} is not a baseline; make one with SAVE=FILE", path.display());
        let bytes = fs::read(path).with_context(advice)?;
        let report: Self = serde_json::from_str(&text::decode(&bytes)).with_context(advice)?;
        ensure!(report.version == VERSION, "{} is of version {}; save it again", path.display(), report.version);
        Ok(report)
    }
}

/// Where a report will be saved. It is opened first, so that a bad path does not cost a run.
pub struct Destination<'a> {
    path: &'a Path,
    draft: NamedTempFile,
}

impl<'a> Destination<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        ensure!(!path.is_dir(), "{} is a folder; name a file to save to", path.display());
        let folder = std::path::absolute(path)?.with_file_name("");
        let draft = NamedTempFile::new_in(folder).with_context(|| format!("cannot save to {}", path.display()))?;
        Ok(Self { path, draft })
    }

    pub fn save(mut self, report: &Report) -> Result<()> {
        writeln!(self.draft, "{}", serde_json::to_string_pretty(report)?)?;
        self.draft.persist(self.path).with_context(|| format!("cannot save to {}", self.path.display()))?;
        Ok(())
    }
}

pub fn heading() -> String {
    row("task", ["passed", "steps", "input", "output", "cached", "first", "cost", "time"].map(String::from))
}

/// The task's row, and under it what went wrong.
pub fn outcome_lines(outcome: &Outcome) -> String {
    let row = figures(&outcome.name, if outcome.passed { "yes" } else { "NO" }, &outcome.spend, outcome.seconds);
    let notes = outcome.notes.iter().map(|note| format!("    {}", text::one_line(note, 300)));
    iter::once(row).chain(notes).collect::<Vec<_>>().join("\n")
}

pub fn total_line(name: &str, total: &Total) -> String {
    figures(name, &format!("{}/{}", total.passed, total.tasks), &total.spend, total.seconds)
}

fn figures(name: &str, passed: &str, spend: &Spend, seconds: f64) -> String {
    let count = |count: Option<u64>| count.map(|count| count.to_string());
    let percent = |share: Option<f64>| share.map(|share| format!("{:.0}%", share * 100.0));
    let cells = [
        Some(passed.into()),
        count(spend.steps),
        count(spend.input),
        count(spend.output),
        percent(spend.cache_share()),
        percent(spend.first_cache_share()),
        spend.cost.map(|cost| format!("${cost:.4}")),
        Some(format!("{seconds:.1}s")),
    ];
    row(name, cells.map(|cell| cell.unwrap_or("unknown".into())))
}

fn row(name: &str, cells: [String; 8]) -> String {
    cells.iter().fold(format!("{:28}", text::one_line(name, 60)), |row, cell| format!("{row} {cell:>8}"))
}
