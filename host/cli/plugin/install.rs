//! `reeve plugin install` and `update`.

use reeve_engine::Config;
use reeve_engine::admin::{Fetched, PluginReport, Plugins, Renewal};
use reeve_types::Digest;

use super::report;
use crate::exit::{Exit, Fatal, print};
use crate::flags::Sources;
use crate::spinner::with_spinner;
use crate::terminal::Terminal;
use crate::{grant, output};

#[derive(clap::Args)]
pub struct Install {
    #[arg(value_name = "FILE|URL|oci://REF")]
    source: String,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Update {
    /// An installed plugin [default: each in turn]
    name: Option<String>,
    /// Where to fetch it [default: where it came from]
    #[arg(value_name = "FILE|URL|oci://REF")]
    source: Option<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// Refuse a component that has another digest
    #[arg(long, value_name = "DIGEST")]
    sha256: Option<Digest>,
    /// Ask nothing, and grant nothing new
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    sources: Sources,
}

impl Common {
    fn fetch(&self, plugins: &Plugins<'_>, source: &str) -> Result<Fetched, Fatal> {
        Ok(with_spinner("Fetching", || plugins.fetch(source, self.sha256.as_ref()))?)
    }

    fn terminal(&self) -> Option<Terminal> {
        Terminal::open(false).filter(|_| !self.yes)
    }
}

pub fn install(Install { source, common }: &Install) -> Result<Exit, Fatal> {
    let (config, terminal) = (common.sources.load(None)?, common.terminal());
    let plugins = Plugins::new(&config);
    let fetched = common.fetch(&plugins, source)?;
    plugins.check_new(&fetched)?;
    let shown = plugins.preview(&fetched)?;
    print(&report::describe(&shown))?;
    if terminal.as_ref().is_some_and(|terminal| !terminal.confirm("Install it? That grants it nothing.")) {
        return Err(Fatal::failed("nothing was installed"));
    }
    plugins.install(&fetched)?;
    print(&format!("Installed {}.", fetched.name()))?;
    offer_grant(&config, &shown, terminal.as_ref()).map(|()| Exit::Done)
}

pub fn update(Update { name, source, common }: &Update) -> Result<Exit, Fatal> {
    let config = common.sources.load(None)?;
    let plugins = Plugins::new(&config);
    if let Some(name) = name {
        let installed_from = plugins.source_of(name)?;
        return update_one(&config, name, source.as_ref().unwrap_or(&installed_from), common);
    }
    let (installed, mut exit) = (plugins.installed()?, Exit::Done);
    if installed.is_empty() {
        return print("No plugin is installed.");
    }
    for (name, source) in installed {
        if let Err(fatal) = update_one(&config, &name, &source, common) {
            output::error(&fatal.message);
            exit = Exit::Failed;
        }
    }
    Ok(exit)
}

fn update_one(config: &Config, name: &str, source: &str, common: &Common) -> Result<Exit, Fatal> {
    let (plugins, terminal) = (Plugins::new(config), common.terminal());
    let fetched = common.fetch(&plugins, source)?;
    let update = plugins.compare(name, &fetched)?;
    if update.is_same {
        plugins.update(&update, &fetched, Renewal::Release)?;
        let state = if update.is_damaged { "had changed on disk, and is restored" } else { "is up to date" };
        return print(&format!("{name} {} {state}.", update.new_version));
    }
    let shown = plugins.preview(&fetched)?;
    let (description, changes) = (report::describe(&shown), report::changes(&update));
    let outcome = match update.keeps_grants {
        true => "It needs nothing more, so it keeps its grants.",
        false => "It keeps no grant, and is off until you grant it again.",
    };
    print(&format!("{description}\nFrom {} to {}:\n{changes}{outcome}", update.old_version, update.new_version))?;
    match &terminal {
        Some(terminal) if !terminal.confirm("Update it?") => {
            return Err(Fatal::failed(format!("{name} was not updated")));
        }
        None if !common.yes => return Err(Fatal::usage(format!("{name} was not updated; to update it, add --yes"))),
        _ => plugins.update(&update, &fetched, Renewal::Release)?,
    }
    print(&format!("Updated {name}."))?;
    if !update.keeps_grants {
        offer_grant(config, &shown, terminal.as_ref())?;
    }
    Ok(Exit::Done)
}

/// With no terminal, it only says how to grant it.
pub fn offer_grant(config: &Config, shown: &PluginReport, terminal: Option<&Terminal>) -> Result<(), Fatal> {
    grant::offer(config, shown, |question| terminal.is_some_and(|terminal| terminal.confirm(question)))
}
