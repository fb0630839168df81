//! `make bench` and `make bench-peers`: what Reeve adds to a model's own time, alone and beside other agents.

mod agent;
mod alone;
mod chat;
mod launcher;
mod memory;
mod peers;
mod plugins;
mod prefix;
mod run;
mod scale;
mod search;
mod sessions;
mod targets;
mod workload;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::agent::Agent;
use crate::workload::{Bench, Workload};

const RUNS: usize = 15;

/// Measures Reeve, and fails if a target is missed
#[derive(Parser)]
struct Arguments {
    /// The binary of a release
    reeve: PathBuf,
    #[command(subcommand)]
    only: Option<Part>,
}

#[derive(Subcommand)]
enum Part {
    /// Starts, steps, memory and sizes, with and without a policy
    Steps,
    /// A call in each language, and a start with many plugins
    Plugins,
    /// The chat, in a pseudo-terminal
    Chat,
    /// `file_grep` beside ripgrep
    Search,
    /// `session_search`
    Sessions,
    /// `memory lint`
    Memory,
    /// Jobs at ten times their usual size, and refusals beyond limits
    Scale,
    /// Starts, steps, memory and sizes beside other agents. Runs only when it is named
    Peers(peers::Options),
}

fn main() -> Result<ExitCode> {
    if launcher::is_this_process() {
        return launcher::main();
    }
    let Arguments { reeve, only } = Arguments::parse();
    let reeve = fs::canonicalize(reeve)?;
    read_afresh(&reeve)?;
    let all = || vec![Part::Steps, Part::Plugins, Part::Chat, Part::Search, Part::Sessions, Part::Memory, Part::Scale];

    let mut all_hold = true;
    for part in only.map_or_else(all, |part| vec![part]) {
        let bench = || warm_bench(&reeve);
        all_hold &= match part {
            Part::Steps => alone::report(&bench()?)?,
            Part::Plugins => report(plugins::rows(&bench()?, &bench()?)?),
            Part::Chat => report(chat::rows(&bench()?)?),
            Part::Search => report(search::rows(&bench()?)?),
            Part::Sessions => report(sessions::rows(&bench()?)?),
            Part::Memory => report(memory::rows(&bench()?)?),
            Part::Scale => report(scale::rows(&bench()?)?),
            Part::Peers(options) => peers::compare(&reeve, &options)?,
        };
    }
    Ok(if all_hold { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn warm_bench(reeve: &Path) -> Result<Bench> {
    let bench = Bench::prepare(reeve, &env::temp_dir())?;
    bench.run(&Agent::reeve(reeve), Workload::WarmUp)?;
    Ok(bench)
}

/// Linux keeps a file that was just written in large pieces, and counts each as resident once any of it is used.
fn read_afresh(binary: &Path) -> Result<()> {
    let file = fs::File::open(binary)?;
    file.sync_all()?;
    Ok(rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)?)
}

/// Takes each figure's name, value and target, and says whether every target holds.
fn report(rows: Vec<(&str, f64, f64)>) -> bool {
    for (name, value, target) in &rows {
        println!("{name:36} {value:9.2} {:16} {target:7}  {}", "", verdict(value <= target));
    }
    rows.iter().all(|(_, value, target)| value <= target)
}

fn verdict(holds: bool) -> &'static str {
    if holds { "ok" } else { "MISSED" }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
