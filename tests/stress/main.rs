//! `make stress`: kills, a crowd, full disks and bad servers. Takes the path of the binary, and then a seed.

mod trials;

use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::trials::model::Step;
use crate::trials::site::Reeve;
use crate::trials::{Findings, crowd, disk, kills, servers};

const USAGE: &str = "usage: stress REEVE [SEED [KILLS]]";
const KILLS: u64 = 500;
const KILLS_FOR_A_FULL_DISK: usize = 5;

fn main() -> Result<ExitCode> {
    let binary = fs::canonicalize(env::args().nth(1).context(USAGE)?).context(USAGE)?;
    let number = |place| env::args().nth(place).map(|word| word.parse::<u64>().context(USAGE)).transpose();
    let (seed, count) =
        (number(2)?.unwrap_or_else(|| fastrand::u64(..1_000_000)), number(3)?.unwrap_or(KILLS) as usize);
    let cache = tempfile::tempdir()?;
    let reeve = Reeve { binary, cache: cache.path().into() };

    println!("Seed {seed}. It repeats every choice, though not the machine's timing: make stress SEED={seed}");
    let crowded = [Step::Command, Step::NewFile, Step::SlowCommands, Step::Compaction, Step::SlowReply];
    let verdicts = [
        // First, so that the runs also compete for an empty cache.
        report("One home", || crowd::run(&reeve, &crowded)),
        report("SIGKILL", || kills::run(&reeve, seed, count)),
        report("A full disk", || disk::run(&reeve, seed, count / KILLS_FOR_A_FULL_DISK)),
        report("A bad server", || servers::run(&reeve, &servers::cases())),
    ];
    let is_sound = verdicts.iter().all(|is_sound| *is_sound);
    println!("\n{}", if is_sound { "Nothing was lost.".into() } else { format!("FAILED with seed {seed}.") });
    Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Says whether it found no fault, and reached every place that it aims at.
fn report(name: &str, trial: impl FnOnce() -> Findings) -> bool {
    let (started, mut findings) = (Instant::now(), trial());
    let missed = findings.figures.iter().filter(|(_, amount)| **amount == 0);
    findings.faults.extend(missed.map(|(figure, _)| format!("not tried: {figure}")));
    print!("\n{name} ({} s)\n{findings}", started.elapsed().as_secs());
    findings.faults.is_empty()
}
