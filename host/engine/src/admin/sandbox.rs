//! Which sandbox works on this machine.

use reeve_config::{Config, Permissions};
use reeve_gate::{Chooser, Enclosure, Trial};
use serde::Serialize;

use crate::Error;

#[derive(Serialize)]
pub struct SandboxReport {
    /// What is in force, as the `session` event names it.
    pub backend: &'static str,
    /// False if commands were to be confined and cannot be, or if the policy then refuses them all.
    pub ok: bool,
    pub tried: Vec<BackendReport>,
    pub cannot_enforce: Vec<&'static str>,
    pub advice: Vec<String>,
}

#[derive(Serialize)]
pub struct BackendReport {
    pub backend: &'static str,
    /// `None` if it works.
    pub problem: Option<String>,
}

pub fn examine_sandbox(config: &Config) -> Result<SandboxReport, Error> {
    config.home().create();
    let authority = config.authority(&Permissions::default())?;
    let (enclosure, trials) = Chooser::new(config, &authority).examine();
    let better = trials.iter().take_while(|trial| trial.backend != enclosure.name());
    let mut advice: Vec<String> = Vec::new();
    for Trial { backend, outcome } in better {
        let Err(problem) = outcome else {
            advice.push(format!("{backend} works here. Set sandbox.backend to \"auto\" to use it."));
            break;
        };
        advice.push(how_to_get(backend, problem).into());
    }
    if trials.iter().all(|trial| trial.outcome.is_err()) && enclosure == Enclosure::Missing {
        advice.push("If Reeve runs in a container that holds nothing of value, pass --sandbox external.".into());
    }
    let refusal = authority.require_sandbox().filter(|_| !matches!(enclosure, Enclosure::Sandbox(_)));
    let refusing = refusal.as_ref().and_then(|refusal| refusal.source.as_ref());
    advice.extend(refusing.map(|policy| format!("No command can run, as the policy {policy} needs a sandbox.")));
    let report = |Trial { backend, outcome }| BackendReport { backend, problem: outcome.err() };
    Ok(SandboxReport {
        backend: enclosure.name(),
        ok: enclosure != Enclosure::Missing && refusal.is_none(),
        tried: trials.into_iter().map(report).collect(),
        cannot_enforce: enclosure.gaps(),
        advice,
    })
}

fn how_to_get(backend: &str, problem: &str) -> &'static str {
    match backend {
        "bubblewrap" if problem.contains("not installed") => "Install the package bubblewrap.",
        "bubblewrap" if problem.contains("another user") => "Run Reeve as the user who owns the workspace.",
        "bubblewrap" if problem.contains("Unknown option") => "Update bubblewrap to 0.10 or later.",
        "bubblewrap" => {
            "bubblewrap needs user namespaces. On Ubuntu, load the AppArmor profile bwrap-userns-restrict; elsewhere, \
             set the sysctl user.max_user_namespaces above 0. Docker allows them only with --security-opt \
             seccomp=unconfined, apparmor=unconfined and systempaths=unconfined."
        }
        _ => "Landlock needs Linux 5.19 or later with landlock in its lsm= list, and kernel.yama.ptrace_scope below 2.",
    }
}
