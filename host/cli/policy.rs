//! `reeve policy`.

use std::path::PathBuf;

use anstyle::Style;
use reeve_engine::admin::{self, Checked, SavedAnswer};
use reeve_engine::{Config, Permissions};
use serde_json::json;

use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::{Authority, Sources};
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print what is in force, and where each line comes from
    Show(Situation),
    /// Say whether an effect is allowed, asks or is denied, and why; exits 0 only if it is allowed
    Check {
        /// Such as write:src/main.rs or 'run:cargo test'
        capability: String,
        /// Judge it for this plugin, tool or component's file
        #[arg(long, value_name = "NAME")]
        plugin: Option<String>,
        #[command(flatten)]
        situation: Situation,
    },
    /// Check a policy file without applying it
    Validate { file: PathBuf },
    /// List the answers that you have saved for this workspace
    List {
        /// List those of every workspace
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        sources: Sources,
    },
    /// Remove saved answers
    Remove {
        /// A number from `reeve policy list`, or a capability
        #[arg(required = true, value_name = "RULE")]
        rules: Vec<String>,
        #[command(flatten)]
        sources: Sources,
    },
}

#[derive(clap::Args)]
struct Situation {
    #[command(flatten)]
    authority: Authority,
    #[command(flatten)]
    sources: Sources,
}

impl Situation {
    /// Also says what chose the mode.
    fn load(&self) -> Result<(Config, Permissions, &'static str), Fatal> {
        let (config, mut permissions) = (self.sources.load(None)?, self.authority.permissions());
        let source = if permissions.mode.is_some() {
            "a flag"
        } else {
            "configuration; `reeve run` is read-only without a flag"
        };
        permissions.mode.get_or_insert(config.approval());
        Ok((config, permissions, source))
    }
}

pub fn run(Arguments { command, json }: Arguments) -> Result<Exit, Fatal> {
    let (report, text);
    let mut exit = Exit::Done;
    match command {
        Command::Show(situation) => {
            let (config, permissions, mode_source) = situation.load()?;
            let lines = admin::in_force(&config, &permissions, mode_source)?;
            let rows = lines.iter().map(|line| [line.section, line.key, &line.value, &line.source].map(String::from));
            (text, report) = (output::table(rows), json!(lines));
        }
        Command::Check { capability, plugin, situation } => {
            let (config, permissions, _) = situation.load()?;
            let checked = admin::check(&config, &permissions, &capability, plugin.as_deref())?;
            exit = if checked.is_allowed() { Exit::Done } else { Exit::Failed };
            (text, report) = (explain(&checked), json!(checked));
        }
        Command::Validate { file } => {
            let values = admin::validate(&file)?;
            (text, report) = (
                format!("{} is a valid policy; values set: {values}", file.display()),
                json!({"valid": true, "values": values}),
            );
        }
        Command::List { all, sources } => {
            let saved = admin::saved(&sources.load(None)?, all);
            (text, report) = (output::table(saved.iter().map(row)), json!(saved));
        }
        Command::Remove { rules, sources } => {
            let removed = admin::remove_saved(&sources.load(None)?, &rules)?;
            (text, report) = (format!("Removed:\n{}", output::table(removed.iter().map(row))), json!(removed));
        }
    }
    match (json, text.is_empty()) {
        (true, _) => after_printing(output::json(&report))?,
        (false, true) => output::note(Style::new(), "", "There are no saved answers."),
        (false, false) => after_printing(output::text(&text))?,
    }
    Ok(exit)
}

fn explain(Checked { verdict, reason, source, remedy, .. }: &Checked) -> String {
    let source = source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
    let remedy = remedy.as_ref().map(|remedy| format!("\n{remedy}")).unwrap_or_default();
    format!("{}: {reason}{source}{remedy}", verdict.as_str())
}

fn row(SavedAnswer { number, rule }: &SavedAnswer) -> [String; 5] {
    [
        number.to_string(),
        rule.verdict.as_str().into(),
        rule.capability.to_string(),
        rule.plugin.clone(),
        rule.workspace.clone(),
    ]
}
