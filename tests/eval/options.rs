//! The command line.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;

use crate::agent::{Agent, OtherAgent, Providers, Reeve};

/// Gives small tasks to an agent, and judges its work. With neither --model nor --agent, checks the harness itself
#[derive(clap::Parser)]
#[command(name = "eval")]
pub struct Options {
    /// The path of Reeve's binary
    reeve: PathBuf,
    /// Run only these tasks: parts of names, or easy, medium or hard
    #[arg(value_delimiter = ',')]
    pub only: Vec<String>,
    /// Run Reeve with this model, by your own providers and keys
    #[arg(long, value_name = "PROVIDER/MODEL", value_parser = NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// Run this shell command in the workspace, with the prompt as its input
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["model", "flags"], value_parser = NonEmptyStringValueParser::new())]
    agent: Option<String>,
    /// The agent's command for a session's later turns
    #[arg(long = "continue", value_name = "COMMAND", requires = "agent")]
    later: Option<String>,
    /// Compare with this saved run, and exit with 1 on a regression
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// By how much steps, tokens, cost and cache shares may be worse than the baseline's
    #[arg(long, value_name = "PERCENT", default_value_t = 25)]
    pub tolerance: u32,
    /// Save this run as a baseline
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Keep each task's workspace, output and sessions in this new folder
    #[arg(long, value_name = "DIR")]
    pub keep: Option<PathBuf>,
    /// The agent's time for each turn
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = humantime::parse_duration)]
    timeout: Duration,
    /// The judge's time for each task
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = humantime::parse_duration)]
    pub judge_timeout: Duration,
    /// The folder of the tasks
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/eval/tasks"))]
    pub tasks: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// More flags for `reeve run`
    #[arg(last = true)]
    flags: Vec<String>,
}

impl Options {
    pub fn agent(&self) -> Result<Agent> {
        let timeout = self.timeout;
        if let Some(first) = self.agent.clone() {
            return Ok(Agent::Other(OtherAgent { first, later: self.later.clone(), timeout }));
        }
        let binary = fs::canonicalize(&self.reeve).with_context(|| format!("cannot run {}", self.reeve.display()))?;
        let reeve = |providers| Reeve { binary, providers, flags: self.flags.clone(), timeout };
        Ok(match self.model.clone() {
            Some(model) => Agent::Model { reeve: reeve(Providers::of_user()?), model },
            None => Agent::Scripted(reeve(Providers::none()?)),
        })
    }

    pub fn can_continue(&self) -> bool {
        self.agent.is_none() || self.later.is_some()
    }
}
