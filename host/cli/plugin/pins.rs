//! `reeve plugin pin`, `unpin` and `sync`.

use std::path::PathBuf;

use reeve_engine::admin::{Plugins, Status, Synced};

use super::manage::Named;
use super::{install, report};
use crate::exit::{Exit, Fatal, print};
use crate::flags::Sources;
use crate::output::{self, one_line};
use crate::spinner::with_spinner;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Pin {
    /// An installed plugin
    name: String,
    /// Where others fetch it [default: where it came from]
    #[arg(long, value_name = "FILE|URL|oci://REF")]
    source: Option<String>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(clap::Args)]
pub struct Sync {
    /// Look for the components in this folder first, as on a machine with no network
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Ask nothing, and grant nothing
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    sources: Sources,
}

pub fn pin(Pin { name, source, sources }: &Pin) -> Result<Exit, Fatal> {
    let source = Plugins::new(&sources.load(None)?).pin(name, source.as_deref())?;
    print(&format!("Pinned {name} in .reeve/plugins.lock, to be fetched from {source}."))
}

pub fn unpin(Named { name, sources }: &Named) -> Result<Exit, Fatal> {
    Plugins::new(&sources.load(None)?).unpin(name)?;
    print(&format!("{name} is no longer pinned."))
}

pub fn sync(Sync { from, yes, sources }: &Sync) -> Result<Exit, Fatal> {
    let (config, terminal, mut exit) = (sources.load(None)?, Terminal::open(false).filter(|_| !yes), Exit::Done);
    let plugins = Plugins::new(&config);
    let all = with_spinner("Fetching", || plugins.sync(from.as_deref()))?;
    if all.is_empty() {
        return print("The lock pins nothing.");
    }
    for Synced { name, version, outcome } in all {
        match outcome.and_then(|is_new| Ok((is_new, plugins.inspect(&name)?))) {
            Ok((is_new, report)) => {
                print(&format!(
                    "{name} {} {}.",
                    one_line(&version),
                    if is_new { "has been fetched" } else { "is here already" }
                ))?;
                if report.summary.status != Status::Granted {
                    print(&report::describe(&report))?;
                    install::offer_grant(&config, &report, terminal.as_ref())?;
                }
            }
            Err(error) => {
                output::error(&format!("{}: {error}", one_line(&name)));
                exit = Exit::Failed;
            }
        }
    }
    Ok(exit)
}
