//! The figures that every agent has, and what Reeve's must be.

use std::collections::HashMap;

use anyhow::Result;

use crate::agent::Agent;
use crate::median;
use crate::run::Sample;
use crate::workload::Workload::{Answer, Commands, EmptyHome, Long, Reads};
use crate::workload::{Bench, Workload};

#[derive(Clone, Copy)]
pub enum Target {
    /// At most `ratio` times the best other agent's. With none to compare, `guide` stands for that on two cores.
    Relative {
        ratio: f64,
        guide: f64,
    },
    AtMost(f64),
    None,
}

pub struct Row {
    pub name: &'static str,
    pub target: Target,
    /// `None` if its workload was left out.
    pub figure: fn(&Measured) -> Option<f64>,
}

const fn relative(name: &'static str, ratio: f64, guide: f64, figure: fn(&Measured) -> Option<f64>) -> Row {
    Row { name, target: Target::Relative { ratio, guide }, figure }
}

pub const ROWS: [Row; 12] = [
    relative("Start to first request, ms", 1.0 / 10.0, 17.0, |runs| runs.start_ms(Answer)),
    relative("Start in an empty home, ms", 1.0 / 5.0, 47.0, |runs| runs.start_ms(EmptyHome)),
    relative("Step: 50 reads, ms", 1.0 / 5.0, 2.3, |runs| runs.step_ms(Reads)),
    relative("Step: last 50 of 500 reads, ms", 1.0 / 5.0, 9.0, |runs| runs.step_ms(Long)),
    relative("Step: 50 commands, ms", 2.0 / 3.0, 10.0, |runs| runs.step_ms(Commands)),
    relative("Peak memory: one answer, MiB", 1.0 / 4.0, 27.0, |runs| runs.peak_mib(Answer)),
    relative("Peak memory: 50 reads, MiB", 1.0 / 4.0, 37.0, |runs| runs.peak_mib(Reads)),
    relative("Peak memory: 500 reads, MiB", 1.0 / 3.0, 58.0, |runs| runs.peak_mib(Long)),
    Row {
        name: "First request, bytes",
        target: Target::AtMost(9000.0),
        figure: |runs| runs.typical(Answer, |sample| sample.first_request_bytes as f64),
    },
    Row {
        name: "Tools in the first request",
        target: Target::None,
        figure: |runs| runs.typical(Answer, |sample| sample.tools as f64),
    },
    Row { name: "Requests that changed the prefix", target: Target::AtMost(0.0), figure: Measured::prefix_changes },
    Row { name: "Installed, MiB", target: Target::AtMost(45.0), figure: |runs| Some(runs.installed_mib) },
];

/// All the runs of one agent.
pub struct Measured {
    samples: HashMap<Workload, Vec<Sample>>,
    installed_mib: f64,
}

impl Measured {
    /// Each workload is run as often as it says. The agents take turns, so that a slow spell falls on all, and
    /// each round begins with the next agent.
    pub fn in_turns(
        bench: &Bench,
        agents: &[Agent],
        plan: impl IntoIterator<Item = (Workload, usize)>,
    ) -> Result<Vec<Self>> {
        let unmeasured = |agent: &Agent| Ok(Self { samples: HashMap::new(), installed_mib: agent.installed_mib()? });
        let mut measured = agents.iter().map(unmeasured).collect::<Result<Vec<_>>>()?;
        for (workload, rounds) in plan {
            for index in (0..rounds).flat_map(|round| (round..).take(agents.len())).map(|turn| turn % agents.len()) {
                measured[index].samples.entry(workload).or_default().push(bench.run(&agents[index], workload)?);
            }
        }
        Ok(measured)
    }

    fn typical(&self, workload: Workload, figure: fn(&Sample) -> f64) -> Option<f64> {
        Some(median(self.samples.get(&workload)?.iter().map(figure).collect()))
    }

    fn start_ms(&self, workload: Workload) -> Option<f64> {
        self.typical(workload, |sample| sample.start_ms)
    }

    pub fn step_ms(&self, workload: Workload) -> Option<f64> {
        self.typical(workload, |sample| median(sample.steps_ms.iter().rev().take(50).copied().collect()))
    }

    fn peak_mib(&self, workload: Workload) -> Option<f64> {
        self.typical(workload, |sample| sample.peak_mib)
    }

    fn prefix_changes(&self) -> Option<f64> {
        let with_steps = self.samples.values().flatten().filter(|sample| !sample.steps_ms.is_empty());
        with_steps.map(|sample| sample.prefix_changes as f64).reduce(|sum, changes| sum + changes)
    }
}

/// With one decimal where that tells something, and commas between thousands.
pub fn number(value: f64) -> String {
    if value < 100.0 && value.fract() != 0.0 {
        return format!("{value:.1}");
    }
    let mut digits = format!("{value:.0}");
    for comma in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(comma, ',');
    }
    digits
}
