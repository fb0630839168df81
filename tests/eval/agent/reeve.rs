//! `reeve run`, once for each turn, in a home of the task's own.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use super::{Assignment, Providers, Work};
use crate::process::{self, Finished};
use crate::spend::Spend;

/// Reeve keeps to its own timeout. It is killed if it has not so much later.
const GRACE: Duration = Duration::from_secs(30);

pub struct Reeve {
    pub binary: PathBuf,
    pub providers: Providers,
    pub flags: Vec<String>,
    pub timeout: Duration,
}

impl Reeve {
    pub async fn work(&self, assignment: &Assignment<'_>, flags: &[&str]) -> Result<Work> {
        self.work_watched(assignment, flags, |_| None).await
    }

    /// `watch` may find trouble in a turn's events.
    pub async fn work_watched(
        &self,
        assignment: &Assignment<'_>,
        flags: &[&str],
        watch: fn(&Value) -> Option<String>,
    ) -> Result<Work> {
        let (mut work, home) = (Work::default(), assignment.folder.join("home"));
        self.providers.furnish(&home)?;
        let programs = assignment.toolchain.map(|toolchain| toolchain.programs.clone());
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(programs.into_iter().chain(env::split_paths(&path)))?;
        // The scripted model, like most local servers, is beyond a proxy's reach.
        let direct = env::var("NO_PROXY").or(env::var("no_proxy")).unwrap_or_default() + ",127.0.0.1";
        for (number, turn) in (1..).zip(&assignment.task.turns) {
            let mut command = Command::new(&self.binary);
            command.args(["run", "-", "--json", "--allow-write", "--session-id", "eval", "--timeout"]);
            command.arg(humantime::format_duration(self.timeout).to_string()).args(flags).args(&self.flags);
            command
                .current_dir(assignment.workspace())
                .env("PATH", &path)
                .envs([("NO_PROXY", &direct), ("no_proxy", &direct)]);
            self.providers.apply(&mut command, &home);
            let finished = process::run(command, &turn.prompt, self.timeout.saturating_add(GRACE)).await?;
            assignment.keep_output(number, &finished)?;
            ensure!(finished.code() != Some(2), "Reeve does not start: {}", finished.stderr.trim());
            let events: Vec<Value> = finished.stdout.lines().flat_map(serde_json::from_str).collect();
            let result = events.last().filter(|last| last["type"] == "result");
            let trouble = trouble(result, &finished)?.or_else(|| events.iter().find_map(watch));
            work.add(number, result.map(|result| spend(&events, result)).unwrap_or_default(), trouble);
        }
        Ok(work)
    }
}

fn trouble(result: Option<&Value>, finished: &Finished) -> Result<Option<String>> {
    let Some(result) = result else { return Ok(Some(finished.summary())) };
    let error = &result["error"];
    Ok(match (error["kind"].as_str(), error["message"].as_str(), result["limit"].as_str()) {
        (Some("network" | "authentication"), Some(message), _) => bail!("the model cannot be reached: {message}"),
        (_, Some(message), _) => Some(message.into()),
        (_, _, Some(limit)) => Some(format!("ended by a limit: {limit}")),
        _ => (finished.code() != Some(0)).then(|| finished.summary()),
    })
}

/// Each request that reports its usage gives one event, with the turn's totals so far.
fn spend(events: &[Value], result: &Value) -> Spend {
    let usages: Vec<&Value> = events.iter().filter(|event| event["type"] == "usage").collect();
    let Some(first) = usages.first() else {
        let had_reply =
            events.iter().any(|event| ["text", "reasoning", "tool_call"].iter().any(|kind| event["type"] == *kind));
        return if had_reply || result["status"] != "failed" { Spend::default() } else { Spend::NOTHING };
    };
    Spend {
        steps: usages.len().try_into().ok(),
        input: result["usage"]["input"].as_u64(),
        cached: result["usage"]["cached"].as_u64(),
        output: result["usage"]["output"].as_u64(),
        first_input: first["input"].as_u64(),
        first_cached: first["cached"].as_u64(),
        cost: result["cost"].as_f64(),
    }
}
