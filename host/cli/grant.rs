//! `reeve grant`, `revoke` and `grants`.

use std::path::PathBuf;

use anstyle::Style;
use reeve_engine::admin::{Grants, PluginGrant};
use reeve_types::text::one_line;

use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::Sources;
use crate::output;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Change {
    /// A built-in plugin, one of its tools, or a component's file
    plugin: String,
    /// Such as 'write:src/**' [default: all]
    #[arg(value_name = "CAPABILITY")]
    capabilities: Vec<String>,
    /// For every workspace, and not this one alone
    #[arg(long)]
    global: bool,
    /// Do not ask before granting all that the plugin needs
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    sources: Sources,
}

#[derive(clap::Args)]
pub struct List {
    /// Show what holds where a workspace has no grant of its own
    #[arg(long)]
    global: bool,
    /// Show this component too
    #[arg(long = "plugin", value_name = "FILE")]
    plugins: Vec<PathBuf>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: Sources,
}

pub fn grant(change: &Change) -> Result<Exit, Fatal> {
    let config = change.sources.load(None)?;
    let grants = Grants::new(&config, change.global)?;
    if change.capabilities.is_empty() {
        show_needs(&grants.show(&change.plugin)?);
        if !change.yes {
            let terminal =
                Terminal::open(false).ok_or(Fatal::usage("nothing was granted; to grant all of these, add --yes"))?;
            if !terminal
                .ask("Grant all of these? y/n: ", || true)
                .is_some_and(|word| matches!(word.as_str(), "y" | "yes"))
            {
                return Err(Fatal::failed("nothing was granted"));
            }
        }
    }
    print(&[grants.grant(&change.plugin, &change.capabilities)?])
}

pub fn revoke(change: &Change) -> Result<Exit, Fatal> {
    print(&[Grants::new(&change.sources.load(None)?, change.global)?.revoke(&change.plugin, &change.capabilities)?])
}

pub fn list(list: &List) -> Result<Exit, Fatal> {
    let grants = Grants::new(&list.sources.load(None)?, list.global)?.list(&list.plugins)?;
    if list.json { after_printing(output::json(&grants)).map(|()| Exit::Done) } else { print(&grants) }
}

fn show_needs(grant: &PluginGrant) {
    output::note(Style::new(), "", &format!("{} needs:", grant.plugin));
    for need in &grant.needs {
        let (who, optional) =
            (need.tool.as_ref().unwrap_or(&grant.plugin), if need.optional { " (optional)" } else { "" });
        output::note(
            Style::new(),
            "  ",
            &format!("{who}: {}{optional}, {}", need.capability, one_line(&need.reason, 200)),
        );
    }
}

fn print(grants: &[PluginGrant]) -> Result<Exit, Fatal> {
    let mut text = String::new();
    for grant in grants {
        let list = |capabilities: &[_]| capabilities.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let held = match (grant.enabled, &grant.capabilities[..], &grant.except[..]) {
            (false, ..) => "off".into(),
            (true, [], _) => "nothing".into(),
            (true, held, []) => list(held),
            (true, held, except) => format!("{}, except {}", list(held), list(except)),
        };
        text += &format!("{}: {held} (from {})\n", grant.plugin, grant.source);
        for tool in &grant.tools {
            text += &format!(
                "  {}{}\n",
                tool.name,
                tool.reason.as_ref().map(|why| format!(" is not offered: {why}")).unwrap_or_default()
            );
        }
    }
    after_printing(output::text(&text)).map(|()| Exit::Done)
}
