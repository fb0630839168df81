//! `make bench-peers`: Reeve and other agents, in one run and on the same work.

mod agents;
mod chart;
mod offline;
mod table;

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use scripted_model::Server;

use self::agents::Peer;
use self::offline::Offline;
use self::table::Table;
use crate::agent::Agent;
use crate::read_afresh;
use crate::targets::Measured;
use crate::workload::{Bench, Workload};

/// Codex objects to a home under /tmp, and under the user's home agents would find that user's instructions.
const SCRATCH: &str = "/var/tmp";

#[derive(Args)]
pub struct Options {
    /// Where scripts/install-peers put them
    folder: PathBuf,
    /// Compare with these only
    #[arg(long, value_delimiter = ',')]
    agents: Vec<Peer>,
    /// Run these only
    #[arg(long, value_delimiter = ',')]
    workloads: Vec<Workload>,
    /// Runs of 50 steps. Starts get about twice as many, and 500 reads a fifth
    #[arg(long, default_value = "5")]
    runs: NonZero<usize>,
    /// Draw the figures in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

/// Says whether every target holds.
pub fn compare(reeve: &Path, options: &Options) -> Result<bool> {
    let offline = Offline::enter()?;
    let advice = || format!("{} lacks an agent; run scripts/install-peers", options.folder.display());
    let folder = fs::canonicalize(&options.folder).with_context(advice)?;
    let mut agents = vec![Agent::reeve(reeve)];
    agents.extend(chosen(&options.agents).map(|peer| peer.agent(&folder, &offline)));

    let bench = Bench::prepare(reeve, Path::new(SCRATCH))?;
    read_afresh(&folder.join("bin/node")).with_context(advice)?;
    let mut names = Vec::new();
    for agent in &agents {
        read_afresh(&agent.program).with_context(advice)?;
        let version = version(&bench, agent)?;
        eprintln!("Warming up {} {version}", agent.title);
        bench.run(agent, Workload::WarmUp)?;
        names.push(format!("{} {version}", agent.title));
    }

    let plan = chosen(&options.workloads).map(|workload| (workload, rounds(workload, options.runs.get())));
    let plan = plan.inspect(|(workload, rounds)| eprintln!("{workload:?}: {rounds} of each"));
    let table = Table::new(names, &Measured::in_turns(&bench, &agents, plan)?);
    print!("{table}");
    if let Some(file) = &options.chart {
        fs::write(file, chart::draw(&table)?).with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(table.all_hold())
}

/// To name none is to choose all.
fn chosen<T: ValueEnum + Copy + PartialEq>(named: &[T]) -> impl Iterator<Item = T> {
    T::value_variants().iter().copied().filter(|one| named.is_empty() || named.contains(one))
}

/// A start is one time, where a run of steps is the median of 50. The slowest agent takes minutes over 500 reads.
fn rounds(workload: Workload, runs: usize) -> usize {
    match workload {
        Workload::Answer | Workload::EmptyHome => 2 * runs - 1,
        Workload::Long => runs.div_ceil(5),
        _ => runs,
    }
}

fn version(bench: &Bench, agent: &Agent) -> Result<String> {
    let (home, mut command) = (bench.path(agent.home), bench.command(agent.program.clone()));
    let output =
        command.arg("--version").envs(agent.configure(&home, &Server::playing([]))?).env("HOME", home).output()?;
    let said = String::from_utf8([output.stdout, output.stderr].concat())?;
    ensure!(output.status.success(), "{} does not start: {said}", agent.title);
    let version = said.split_whitespace().find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    Ok(version.with_context(|| format!("{} gave no version: {said}", agent.title))?.into())
}
