//! `reeve doctor`.

use std::path::{Path, PathBuf};

use reeve_engine::Overrides;
use reeve_engine::admin::{self, Check, Health, SandboxReport, support};
use serde_json::json;

use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::Sources;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Check this model in place of the configured one
    #[arg(short, long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// Also ask each model's server whether it takes the key
    #[arg(long)]
    online: bool,
    /// Write a support archive (.tar.gz) with the findings, the settings and the logs, and no key or conversation
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: Sources,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Fatal> {
    let mut overrides = Overrides::default();
    overrides.model.clone_from(&arguments.model);
    if let Some(file) = &arguments.export {
        return export(file, arguments, overrides);
    }
    let config = arguments.sources.read(overrides)?;
    // Whatever keeps the sandbox from being examined shows among the checks.
    let sandbox = config.as_ref().ok().and_then(|config| admin::examine_sandbox(config).ok());
    let checks = admin::run_checks(config, arguments.online);
    after_printing(if arguments.json {
        output::json(&json!({"checks": checks, "sandbox": sandbox}))
    } else {
        output::text(&format!(
            "{}\n{}",
            checks.iter().map(line).collect::<String>(),
            sandbox.as_ref().map(describe).unwrap_or_default()
        ))
    })?;
    let is_well =
        sandbox.is_some_and(|sandbox| sandbox.ok) && checks.iter().all(|check| check.status != Health::Failed);
    Ok(if is_well { Exit::Done } else { Exit::Failed })
}

/// It succeeds whatever the checks find, as that is what the archive is for.
fn export(file: &Path, arguments: &Arguments, overrides: Overrides) -> Result<Exit, Fatal> {
    let (workspace, overrides) = arguments.sources.resolve(overrides)?;
    let members = support::export(file, &workspace, &overrides, arguments.online)?;
    after_printing(if arguments.json {
        output::json(&json!({"path": file.to_string_lossy(), "members": members}))
    } else {
        let list = output::table(members.iter().map(|member| [format!("  {}", member.name), member.holds.into()]));
        output::text(&format!("Wrote {}:\n{list}{}", file.display(), support::CAUTION))
    })
    .map(|()| Exit::Done)
}

fn line(Check { name, status, detail }: &Check) -> String {
    let mark = match status {
        Health::Ok => '✓',
        Health::Warning => '!',
        Health::Failed => '✗',
    };
    format!("{mark} {name}: {}\n", detail.replace('\n', "\n    ").replace("    \n", "\n"))
}

fn describe(SandboxReport { backend, tried, cannot_enforce, advice, .. }: &SandboxReport) -> String {
    let mut text = format!("Sandbox in force: {backend}\n");
    for trial in tried {
        text += &match &trial.problem {
            None => format!("  {} works\n", trial.backend),
            Some(problem) => format!("  {} does not work: {}\n", trial.backend, output::one_line(problem)),
        };
    }
    let advice: Vec<&str> = advice.iter().map(String::as_str).collect();
    for (heading, items) in [("What it cannot enforce", cannot_enforce), ("To get a better one", &advice)] {
        if !items.is_empty() {
            text += &format!("\n{heading}:\n  - {}\n", items.join("\n  - "));
        }
    }
    text
}
