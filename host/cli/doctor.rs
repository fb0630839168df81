//! `reeve doctor`.

use reeve_engine::admin::{self, SandboxReport};
use serde_json::json;

use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::Sources;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: Sources,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Fatal> {
    let sandbox = admin::examine_sandbox(&arguments.sources.load(None)?)?;
    after_printing(if arguments.json {
        output::json(&json!({"sandbox": sandbox}))
    } else {
        output::text(&describe(&sandbox))
    })?;
    Ok(if sandbox.ok { Exit::Done } else { Exit::Failed })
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
