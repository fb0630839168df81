//! Many runs at once, on one new home.

use anyhow::{Result, ensure};
use scripted_model::Reply;

use super::Findings;
use super::examiner::{Examiner, Turn};
use super::model::{self, Step};
use super::site::{Reeve, Running, Site};

const RUNS: usize = 32;

pub fn run(reeve: &Reeve, steps: &[Step]) -> Findings {
    let mut findings = Findings::default();
    findings.try_at(Site::new(reeve), |site, findings| {
        let mut examiner = Examiner::new(site)?;
        let turns = [(); RUNS].map(|()| Turn::new(model::serve(site.path("work"), steps, Reply::text("Done."), drop)));
        let start = |(number, turn)| examiner.start(turn, &format!("run-{number}"), &[]);
        let running: Vec<Running> = turns.iter().enumerate().map(start).collect::<Result<_>>()?;
        let ended = running.into_iter().map(Running::wait).collect::<Result<Vec<_>>>()?;
        for run in &ended {
            run.succeeded()?;
            ensure!(run.stderr.is_empty(), "a run warned: {}", run.stderr);
        }
        examiner.after(turns.iter().zip(&ended))?;
        examiner.at_rest()?;
        let turns = examiner.log.of_kind("turn_end").count();
        ensure!(turns == RUNS, "only {turns} turns are stored");
        findings.add("Runs at once, each stored whole", turns as u64);
        findings.add("Calls that they made", examiner.log.calls().len() as u64);
        Ok(())
    });
    findings
}
