//! Seeing, installing, pinning, publishing and trying plugins.

mod exports;
mod install;
mod lookout;
mod pins;
mod report;
mod rig;
mod source;
mod suggestions;

use std::path::Path;

use reeve_config::{Config, Ledgers};
use reeve_gate::{Auditor, Transfers};
use reeve_package::Plugin;
use reeve_store::Store;

pub use self::install::{Renewal, Update};
pub use self::lookout::Lookout;
pub use self::pins::Synced;
pub use self::report::{NeedReport, PluginReport, Status, Summary};
pub use self::rig::{Called, Rig, Translated};
pub use self::source::Fetched;
pub(super) use self::source::shown;
use crate::Error;
use crate::plugins::{self, Stock, Stocked, unloadable};

/// Whether a built-in plugin, tool, hook or rule has one of these names.
pub fn is_built_in(names: &[&str]) -> bool {
    let has = |Plugin { manifest, .. }: &Plugin| {
        names.contains(&&*manifest.name) || manifest.needers().any(|(name, _)| names.contains(&&**name))
    };
    plugins::built_in().is_ok_and(|all| all.iter().any(has))
}

fn goes_by(Plugin { manifest, .. }: &Plugin, name: &str) -> bool {
    manifest.name == name || manifest.has_tool(name)
}

/// The plugins that one workspace can see.
pub struct Plugins<'a> {
    config: &'a Config,
}

impl<'a> Plugins<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { config }
    }

    /// By its own name, by a tool's, or by its file. A stranger's answers to a built-in's name only
    /// if the user has it replace that.
    pub(super) fn find(&self, name: &str) -> Result<Plugin, Error> {
        let (mut built_in, mut stock) = (plugins::built_in()?, Stock::open(self.config)?);
        let (is_named, stocked) = (|plugin: &Plugin| goes_by(plugin, name), stock.named(name));
        let is_replaced =
            stocked.is_some() && self.config.plugin_replaces(name).iter().any(|replaced| replaced == name);
        if let Some(index) = built_in.iter().position(is_named).filter(|_| !is_replaced) {
            let owner = &built_in[index].manifest.name;
            let replaces_it = |other: &&Stocked| {
                self.config
                    .plugin_replaces(&other.listed.name)
                    .iter()
                    .any(|replaced| replaced == name || replaced == owner)
            };
            if let Some(other) = stock.all.iter().find(replaces_it).filter(|_| name != owner) {
                let other = &other.listed.name;
                return Err(Error::Setup(format!(
                    "{other} stands in for the tool {name}, so name the plugin: {other}, or {owner}"
                )));
            }
            return Ok(built_in.swap_remove(index));
        }
        if let Some(stocked) = stocked {
            return stock.load(&stocked).map_err(|problem| unloadable(&name, &problem));
        }
        if Path::new(name).is_file() {
            return plugins::read(Path::new(name));
        }
        let all = stock.all.clone();
        let mut owners: Vec<Plugin> = all.iter().flat_map(|stocked| stock.load(stocked)).filter(is_named).collect();
        match (owners.pop(), owners.is_empty()) {
            (Some(only), true) => Ok(only),
            _ if name.contains(['/', '.']) || Path::new(name).is_dir() => Err(Error::Setup(format!(
                "{name} is neither an installed plugin nor a component's file; `reeve plugin build` makes one, in dist/"
            ))),
            _ => {
                let known = built_in
                    .iter()
                    .map(|plugin| &plugin.manifest.name)
                    .chain(all.iter().map(|stocked| &stocked.listed.name));
                let known: Vec<&str> = known.map(String::as_str).collect();
                Err(Error::Setup(format!(
                    "there is no plugin `{name}`; give a component's file, or one of {}",
                    known.join(", ")
                )))
            }
        }
    }

    /// The built-in ones, and those of the others that can be read.
    pub(super) fn readable(&self) -> Result<Vec<Plugin>, Error> {
        let mut stock = Stock::open(self.config)?;
        let others = std::mem::take(&mut stock.all).into_iter().flat_map(|stocked| stock.load(&stocked));
        Ok(plugins::built_in()?.into_iter().chain(others).collect())
    }

    /// Fails if a policy forbids downloads.
    pub fn check_online(&self) -> Result<(), String> {
        Transfers::new(self.config, Auditor::new(self.config, Err(String::new()), None)).check_online()
    }

    pub(super) fn transfers(&self) -> Transfers {
        let store = Store::open(self.config.home().root()).map_err(|error| error.to_string());
        Transfers::new(self.config, Auditor::new(self.config, store, None))
    }

    fn ledgers(&self) -> Result<Ledgers, Error> {
        Ok(self.config.current_ledgers()?)
    }
}
