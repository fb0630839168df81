//! Compares a run with a saved one, over the tasks that both have in the same revision.

use anyhow::{Result, ensure};
use reeve_types::text;
use serde::Serialize;

use crate::report::{self, Outcome, Report, Total};
use crate::spend::Spend;
use crate::task::Task;

#[derive(Serialize)]
pub struct Comparison {
    agent: String,
    baseline: Total,
    now: Total,
    /// Tasks of this run that the baseline lacks, or has in another revision.
    left_out: Vec<String>,
    gains: Vec<String>,
    pub regressions: Vec<String>,
}

/// Fails if the run that is about to start could not be compared.
pub fn check(baseline: &Report, tasks: &[Task], is_scripted: bool) -> Result<()> {
    ensure!(baseline.is_scripted == is_scripted, "the scripted model's figures cannot be compared with a real agent's");
    let has_any = tasks.iter().any(|task| find(baseline, &task.name, &task.revision).is_some());
    ensure!(has_any, "the baseline has none of these tasks as they are now; choose others, or save it again");
    Ok(())
}

fn find<'a>(baseline: &'a Report, name: &str, revision: &str) -> Option<&'a Outcome> {
    baseline.tasks.iter().find(|saved| saved.name == name && saved.revision == revision)
}

impl Comparison {
    pub fn of(baseline: &Report, report: &Report, tolerance_percent: u32) -> Self {
        let (mut pairs, mut left_out) = (Vec::new(), Vec::new());
        for now in &report.tasks {
            match find(baseline, &now.name, &now.revision) {
                Some(saved) => pairs.push((saved, now)),
                None => left_out.push(now.name.clone()),
            }
        }
        let going = |from, to| pairs.iter().filter(move |(saved, now)| (saved.passed, now.passed) == (from, to));
        // Giving up is cheap, so only finished tasks show what the work costs.
        let spent_before = Total::of(going(true, true).map(|pair| pair.0)).spend;
        let spent_now = Total::of(going(true, true).map(|pair| pair.1)).spend;
        let lost = going(true, false).map(|(_, now)| format!("{} no longer passes", now.name));
        Self {
            agent: baseline.agent.clone(),
            baseline: Total::of(pairs.iter().map(|pair| pair.0)),
            now: Total::of(pairs.iter().map(|pair| pair.1)),
            left_out,
            gains: going(false, true).map(|(_, now)| format!("{} passes now", now.name)).collect(),
            regressions: lost.chain(worsened(&spent_before, &spent_now, tolerance_percent)).collect(),
        }
    }

    pub fn text(&self) -> String {
        let mut lines = vec![
            format!("Against {}, over the tasks that both runs have:", text::one_line(&self.agent, 100)),
            report::total_line("baseline", &self.baseline),
            report::total_line("now", &self.now),
        ];
        if !self.left_out.is_empty() {
            lines.push(format!("Not in the baseline, or changed since: {}", self.left_out.join(", ")));
        }
        lines.extend(self.gains.iter().map(|gain| format!("Better: {gain}")));
        lines.extend(self.regressions.iter().map(|regression| format!("REGRESSION: {regression}")));
        lines.extend(self.regressions.is_empty().then(|| "No regression.".into()));
        lines.join("\n")
    }
}

fn worsened(before: &Spend, now: &Spend, tolerance_percent: u32) -> impl Iterator<Item = String> {
    let figures = |spend: &Spend| {
        let count = |count: Option<u64>| count.map(|count| count as f64);
        [count(spend.steps), count(spend.tokens()), spend.cost, spend.cache_share(), spend.first_cache_share()]
    };
    let worse = [
        ("steps", "rose", 1.0),
        ("tokens", "rose", 1.0),
        ("the cost", "rose", 1.0),
        ("the cache share", "fell", -1.0),
        ("the first calls' cache share", "fell", -1.0),
    ];
    let pairs = figures(before).into_iter().zip(figures(now));
    worse.into_iter().zip(pairs).filter_map(move |((name, verb, sign), (before, now))| {
        let percent = sign * (now? / before.filter(|before| *before > 0.0)? - 1.0) * 100.0;
        (percent > f64::from(tolerance_percent))
            .then(|| format!("{name} {verb} by {percent:.0}% on the tasks that both runs passed"))
    })
}
