//! One measured run against the scripted model.

use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use scripted_model::{Reply, Request, Server, Timing};
use serde_json::Value;

use crate::agent::Agent;
use crate::launcher;
use crate::prefix::Succession;
use crate::workload::{Bench, Step, Workload};

const ANSWER: &str = "That was the last step.";

pub struct Sample {
    /// From `exec` to the first byte of the first request.
    pub start_ms: f64,
    /// From each reply to the first byte of the next request.
    pub steps_ms: Vec<f64>,
    pub peak_mib: f64,
    pub first_request_bytes: usize,
    pub tools: usize,
    pub prefix_changes: usize,
}

/// The model's side of a run. It parses nothing until the run is over, since an agent could work ahead meanwhile.
#[derive(Default)]
struct Script {
    steps: Vec<Step>,
    previous: String,
    arrivals: Vec<Instant>,
    /// The first follows an empty request.
    requests: Vec<Succession>,
}

impl Script {
    fn respond(&mut self, request: &Request) -> Reply {
        if request.body.is_empty() {
            return Reply::error(404, "there is nothing here").with_header("connection", "close");
        }
        // Some agents ask for a title as well, and offer no tools for that.
        if !request.offers_tools() {
            return Reply::text("A title");
        }
        let step = self.steps.get(self.requests.len());
        self.requests.push(Succession::new(&self.previous, &request.body));
        self.arrivals.push(request.first_byte);
        self.previous.clone_from(&request.body);
        step.map_or_else(|| Reply::text(ANSWER), |step| step.call.clone())
    }

    fn sample(&self, finished: &launcher::Finished, timings: &[Timing]) -> Result<Sample> {
        for (number, (step, next)) in self.steps.iter().zip(self.requests.iter().skip(1)).enumerate() {
            for proof in &step.proofs {
                ensure!(next.later.contains(proof), "the request after step {number} lacks {proof:?}");
            }
        }
        let (made, expected) = (self.requests.len(), self.steps.len() + 1);
        ensure!(made == expected, "it made {made} requests, not {expected}");
        ensure!(finished.status.success(), "it ended with {}", finished.status);
        ensure!(finished.output.contains(ANSWER), "it did not print the answer");

        let replies: HashMap<_, _> = timings.iter().map(|timing| (timing.first_byte, timing.replied)).collect();
        let milliseconds = |from: Instant, to: Instant| (to - from).as_secs_f64() * 1000.0;
        let first = &self.requests[0].later;
        let changed = self.requests[1..].iter().map(|request| Ok(usize::from(!request.only_appends()?)));
        Ok(Sample {
            start_ms: milliseconds(finished.started, self.arrivals[0]),
            steps_ms: self.arrivals.windows(2).map(|pair| milliseconds(replies[&pair[0]], pair[1])).collect(),
            peak_mib: finished.peak_mib,
            first_request_bytes: first.len(),
            tools: first.parse::<Value>()?["tools"].as_array().map_or(0, Vec::len),
            prefix_changes: changed.sum::<Result<_>>()?,
        })
    }
}

impl Bench {
    /// Fails unless the agent did all the work.
    pub fn run(&self, agent: &Agent, workload: Workload) -> Result<Sample> {
        let script = Arc::new(Mutex::new(Script { steps: self.steps(agent, workload), ..Script::default() }));
        let server = Server::responding({
            let script = script.clone();
            move |request| script.lock().unwrap().respond(request)
        });
        let empty_home = (workload == Workload::EmptyHome).then(|| tempfile::tempdir_in(self.path(""))).transpose()?;
        let home = empty_home.as_ref().map_or_else(|| self.path(agent.home), |home| home.path().into());
        let mut command = self.command(agent.program.clone());
        command.args(&agent.arguments).arg("Do the task.").envs(agent.configure(&home, &server)?).env("HOME", home);

        let finished = launcher::run(&command, &self.path("output"))?;
        let script = mem::take(&mut *script.lock().unwrap());
        script.sample(&finished, &server.timings()).with_context(|| {
            let end = finished.output.floor_char_boundary(finished.output.len().saturating_sub(2000));
            format!("{} failed at {workload:?}. Its output ends:\n{}", agent.title, &finished.output[end..])
        })
    }
}
