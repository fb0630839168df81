//! Reeve's starts, steps, memory and sizes, with no policy and with a long one.

use std::fs;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::agent::Agent;
use crate::targets::{Measured, ROWS, Target, number};
use crate::workload::{Bench, Workload};
use crate::{RUNS, verdict};

const LONG_RUNS: usize = 3;

/// Says whether every target holds.
pub fn report(bench: &Bench) -> Result<bool> {
    fs::write(bench.path("policy.toml"), policy())?;
    let mut agents = [Agent::reeve(&bench.reeve), Agent::reeve(&bench.reeve)];
    agents[1].arguments.extend(["--policy", "../policy.toml"]);
    let runs = |workload: &Workload| (*workload, if *workload == Workload::Long { LONG_RUNS } else { RUNS });
    let measured = Measured::in_turns(bench, &agents, Workload::value_variants().iter().map(runs))?;
    let both = |figure: fn(&Measured) -> Option<f64>| {
        figure(&measured[0]).zip(figure(&measured[1])).context("a workload was not run")
    };

    let mut all_hold = true;
    println!("{:36} {:>9} {:>16} {:>7}", "", "no policy", "200-line policy", "target");
    for row in ROWS {
        let (plain, limited) = both(row.figure)?;
        print!("{:36} {:>9} {:>16}", row.name, number(plain), number(limited));
        if let Target::Relative { guide: limit, .. } | Target::AtMost(limit) = row.target {
            let holds = plain.max(limited) <= limit;
            print!(" {:>7}  {}", number(limit), verdict(holds));
            all_hold &= holds;
        }
        println!();
    }
    let (plain, limited) = both(|runs| runs.step_ms(Workload::Reads))?;
    Ok(crate::report(vec![("Step with the policy, to none", limited / plain, 1.1)]) && all_hold)
}

/// 200 lines of every kind of entry, with the ceiling that lets the work through last.
fn policy() -> String {
    let entries = |count, forms: &[&str]| -> String {
        let entry = |(form, number): (&&str, usize)| format!("  '{}',\n", form.replace('N', &number.to_string()));
        forms.iter().cycle().zip(0..count).map(entry).collect()
    };
    let deny = entries(
        120,
        &["read:**/*.keyN", "read:privateN/**", "write:**/generatedN/*.rs", "write:lockedN", "run:toolN push"],
    );
    let ask = entries(31, &["read:**/.envN", "write:deployN/**", "run:releaseN"]);
    let allow = entries(39, &["read:docsN/**", "write:**/*.extN", "run:make targetN", "net:https://hostN.example"]);
    format!(
        "deny = [\n{deny}]\nask = [\n{ask}]\nallow = [\n{allow}  'read:**',\n  'write:**',\n  'run:printf',\n  'tools',\n]\n"
    )
}
