//! `reeve grant`, `revoke` and `grants`.

use std::path::PathBuf;

use anstyle::Style;
use reeve_engine::Config;
use reeve_engine::admin::{Grantee, Grants, PluginGrant, PluginReport, Status};

use crate::exit::{self, Exit, Fatal, print_json};
use crate::flags::Sources;
use crate::output;
use crate::plugin::report;
use crate::spinner::with_spinner;
use crate::terminal::require_consent;

#[derive(clap::Args)]
pub struct Change {
    /// A plugin, one of its tools, or a component's file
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
    let grantee = grants.find(&change.plugin)?;
    grants.check(&grantee)?;
    if change.capabilities.is_empty() {
        report::show(&report::describe(&grantee.report));
        if !change.yes {
            require_consent("Grant all of these?", "nothing was granted", "grant all of these")?;
        }
    }
    print(&[grants.grant(&grantee, &change.capabilities)?])?;
    compile(&grants, grantee).map(|()| Exit::Done)
}

/// Grants in this workspace the very build that was `shown`, if `agrees` says so.
pub fn offer(config: &Config, shown: &PluginReport, agrees: impl FnOnce(&str) -> bool) -> Result<(), Fatal> {
    let (grants, name) = (Grants::new(config, false)?, &shown.summary.name);
    let question = format!("Grant it all of that in {}?", output::one_line(&config.workspace().key));
    let note = match grants.find(name).ok().filter(|grantee| grantee.report.summary.digest == shown.summary.digest) {
        None => format!("This workspace pins another build of {name}, which is the one used here."),
        Some(grantee) if matches!(grantee.report.summary.status, Status::Granted | Status::Disabled) => return Ok(()),
        Some(grantee) if !grantee.report.is_grantable => {
            format!("Give it its settings, and then run `reeve grant {name}` where you want it.")
        }
        Some(grantee) if agrees(&question) => {
            print(&[grants.grant(&grantee, &[])?])?;
            return compile(&grants, grantee);
        }
        Some(_) => format!("It has no grant here. To use it in a workspace, run `reeve grant {name}` there."),
    };
    output::note(Style::new(), "", &note);
    Ok(())
}

pub fn compile(grants: &Grants<'_>, grantee: Grantee) -> Result<(), Fatal> {
    with_spinner("Compiling it, once", || grants.compile(grantee)).map_err(Fatal::failed)
}

pub fn revoke(change: &Change) -> Result<Exit, Fatal> {
    print(&[Grants::new(&change.sources.load(None)?, change.global)?.revoke(&change.plugin, &change.capabilities)?])
}

pub fn list(list: &List) -> Result<Exit, Fatal> {
    let grants = Grants::new(&list.sources.load(None)?, list.global)?.list(&list.plugins)?;
    if list.json { print_json(&grants) } else { print(&grants) }
}

fn print(grants: &[PluginGrant]) -> Result<Exit, Fatal> {
    let mut text = String::new();
    for grant in grants {
        let list = |capabilities: &[_]| capabilities.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let held = match (grant.enabled, &grant.capabilities[..], &grant.except[..]) {
            (false, ..) => "off".into(),
            (true, [], _) => "on, with no capability".into(),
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
    exit::print(&text)
}
