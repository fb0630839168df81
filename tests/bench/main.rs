//! `make bench`: what Reeve adds to a model's own time. Takes the path of the release binary.

mod workload;

use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::workload::{Bench, Sample, Step};

const RUNS: usize = 9;
const LONG_RUNS: usize = 3;

fn main() -> Result<ExitCode> {
    let reeve = fs::canonicalize(env::args().nth(1).context("usage: bench PATH_TO_REEVE")?)?;
    let installed_mib = fs::metadata(&reeve)?.len() as f64 / f64::from(1 << 20);
    let bench = Bench::prepare(reeve)?;
    let first_use = bench.run(Step::Read, 1)?;
    bench.run(Step::Command, 1)?;

    let repeat = |runs, step, steps| (0..runs).map(|_| bench.run(step, steps)).collect::<Result<Vec<Sample>>>();
    let answers = repeat(RUNS, Step::Read, 0)?;
    let reads = repeat(RUNS, Step::Read, 50)?;
    let commands = repeat(RUNS, Step::Command, 50)?;
    let long = repeat(LONG_RUNS, Step::Read, 500)?;

    let typical = |samples: &[Sample], figure: fn(&Sample) -> f64| median(samples.iter().map(figure).collect());
    let step = |sample: &Sample| median(sample.steps_ms.iter().rev().take(50).copied().collect());
    let prefix_changes: usize =
        [&reads, &commands, &long].into_iter().flatten().map(|sample| sample.prefix_changes).sum();
    let rows = [
        ("Start to first request, ms", typical(&answers, |sample| sample.start_ms), 17.0),
        ("Step: 50 reads, ms", typical(&reads, step), 2.3),
        ("Step: last 50 of 500 reads, ms", typical(&long, step), 9.0),
        ("Step: 50 sandboxed commands, ms", typical(&commands, step), 10.0),
        ("Peak memory: one answer, MiB", typical(&answers, |sample| sample.peak_mib), 27.0),
        ("Peak memory: 50 reads, MiB", typical(&reads, |sample| sample.peak_mib), 37.0),
        ("Peak memory: 500 reads, MiB", typical(&long, |sample| sample.peak_mib), 58.0),
        ("First request, bytes", first_use.first_request_bytes as f64, 9000.0),
        ("Requests that changed the prefix", prefix_changes as f64, 0.0),
        ("Installed, MiB", installed_mib, 45.0),
    ];

    println!("{:36} {:>9} {:>9}", "", "measured", "target");
    for (name, measured, target) in rows {
        let digits = if measured.fract() == 0.0 { 0 } else { 2 };
        println!("{name:36} {measured:9.digits$} {target:9}  {}", if measured <= target { "ok" } else { "MISSED" });
    }
    println!("\nThe very first start, which compiles the provider's component, took {:.0} ms.", first_use.start_ms);
    Ok(if rows.iter().all(|(_, measured, target)| measured <= target) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
