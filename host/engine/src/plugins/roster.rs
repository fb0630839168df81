//! The plugins that a turn has, each with its grant.

use std::collections::BTreeMap;
use std::sync::Arc;

use reeve_config::{Config, Ledgers, SERVER_TOOL_PREFIX};
use reeve_package::{Origin, Plugin};
use reeve_policy::{Authority, Grant};
use reeve_runtime::{Component, Runtime};
use reeve_types::text;

use super::names::make_room;
use super::{Prepared, Stock, check_admitted, check_names, grant_in_force, recorded_grant, unloadable};
use crate::Error;

#[derive(Default)]
pub struct Roster {
    /// The built-in ones come first.
    pub components: Vec<(Arc<Component>, Grant)>,
    /// Why each of the others that the workspace could have is not loaded.
    pub absent: BTreeMap<String, String>,
    pub warnings: Vec<String>,
}

impl Roster {
    /// What is wrong with one of `loose` is an error, as it was asked for by name.
    pub fn assemble(
        (config, ledgers, authority): (&Config, &Ledgers, &Authority),
        loose: &[Plugin],
        runtime: &Arc<Runtime>,
        previous: &Self,
    ) -> Result<Self, Error> {
        let mut roster = Self::default();
        let (mut built_in, mut others) = (super::built_in()?, Vec::<Prepared>::new());
        let mut admit = |plugin: Plugin| {
            check_names(config, &plugin.manifest, built_in.iter().chain(others.iter().map(|other| &other.plugin)))?;
            // It would pass for a server's, to the model and to the user's rules.
            if let Some(tool) = plugin.manifest.tools.iter().find(|tool| tool.name.starts_with(SERVER_TOOL_PREFIX)) {
                return Err(format!("the name of its tool {} is one of those kept for MCP servers", tool.name));
            }
            let prepared = Prepared::new(config, plugin);
            prepared.check()?;
            make_room(config, &prepared.plugin.manifest, &mut built_in);
            others.push(prepared);
            Ok::<_, String>(())
        };
        for plugin in loose {
            check_admitted(config, &plugin.id()).map_err(Error::Forbidden)?;
            admit(plugin.clone()).map_err(|problem| unloadable(&plugin.manifest.name, &problem))?;
        }

        let mut stock = Stock::open(config)?;
        roster.warnings.append(&mut stock.warnings);
        for stocked in std::mem::take(&mut stock.all) {
            let (id, name) = (stocked.listed.id(), stocked.listed.name.clone());
            let is_granted =
                recorded_grant(ledgers, &id, Some(&config.workspace().key)).is_some_and(|(grant, _)| grant.is_enabled);
            let reason = if loose.iter().any(|plugin| plugin.manifest.name == name) {
                continue;
            } else if stocked.listed.disabled {
                format!("it is disabled; run `reeve plugin enable {name}`")
            } else if !is_granted && (stocked.origin != Origin::Pinned || stocked.file.exists()) {
                let reason = format!("it is not granted in this workspace; run `reeve grant {name}`");
                let hiding = stocked
                    .hides
                    .map(|_| format!("another build of {name} takes the place of yours here, and {reason}"));
                roster.warnings.extend(hiding);
                reason
            } else if let Err(problem) = check_admitted(config, &id).and_then(|()| admit(stock.load(&stocked)?)) {
                roster.warnings.push(format!("the plugin {name} is not loaded: {problem}"));
                problem
            } else {
                continue;
            };
            roster.absent.insert(name, reason);
        }

        match built_in.first().map(|plugin| check_admitted(config, &plugin.id())) {
            Some(Err(refusal)) if others.is_empty() => return Err(Error::Forbidden(refusal)),
            Some(Err(_)) => built_in.clear(),
            _ => {}
        }
        for prepared in built_in.into_iter().map(|plugin| Prepared::new(config, plugin)).chain(others) {
            let grant = grant_in_force(config, ledgers, authority, &prepared.plugin);
            roster.warnings.extend(prepared.configured.warnings.iter().cloned().chain(moved(&prepared.plugin, &grant)));
            // Only a built-in gets this far with any.
            let name = &prepared.plugin.manifest.name;
            roster
                .warnings
                .extend(prepared.problems().map(|problem| format!("the plugin {name} cannot work: {problem}")));
            let component = previous.same_as(&prepared.plugin).unwrap_or_else(|| prepared.into_component(runtime));
            roster.components.push((component, grant));
        }
        Ok(roster)
    }

    /// `place` is where the names are written. With `config`, the tools of plugins that are not
    /// granted here count too, since a setting may serve many workspaces.
    pub fn check_tool_names(&self, place: &str, names: &[String], config: Option<&Config>) -> Result<(), Error> {
        let tools = self.components.iter().flat_map(|(component, _)| &component.manifest().tools);
        let known: Vec<&str> = tools.map(|tool| tool.name.as_str()).collect();
        let is_stocked = |name: &str| {
            let Some(mut stock) = config.and_then(|config| Stock::open(config).ok()) else { return false };
            let stocked = stock.all.clone().into_iter().filter_map(|stocked| stock.load(&stocked).ok());
            stocked.chain(super::built_in().unwrap_or_default()).any(|plugin| plugin.manifest.has_tool(name))
        };
        // A server's tools are not known until it has started.
        let is_known = |name: &str| known.contains(&name) || name.starts_with(SERVER_TOOL_PREFIX) || is_stocked(name);
        let Some(name) = names.iter().find(|name| !is_known(name)) else {
            return Ok(());
        };
        let near = text::nearest(name, known.iter().copied()).map(|near| format!(" (did you mean `{near}`?)"));
        Err(Error::Setup(format!(
            "{place}: there is no tool `{name}`{}; there are {}",
            near.unwrap_or_default(),
            known.join(", ")
        )))
    }

    /// By the name of each plugin.
    pub fn grants(&self) -> Vec<(&str, &Grant)> {
        self.components.iter().map(|(component, grant)| (component.manifest().name.as_str(), grant)).collect()
    }

    pub fn has_providers_of(&self, other: &Self) -> bool {
        let providers = |roster: &Self| -> Vec<_> {
            let all = roster.components.iter().filter(|(component, _)| component.manifest().provider.is_some());
            all.map(|(component, grant)| (Arc::as_ptr(component), grant.clone())).collect()
        };
        providers(self) == providers(other)
    }

    /// One that is compiled already.
    fn same_as(&self, plugin: &Plugin) -> Option<Arc<Component>> {
        let is_same = |known: &Plugin| {
            let has_same_tools = known.manifest.tools.iter().map(|tool| &tool.name).eq(plugin
                .manifest
                .tools
                .iter()
                .map(|tool| &tool.name));
            known.digest == plugin.digest && known.origin == plugin.origin && has_same_tools
        };
        self.components.iter().map(|(component, _)| component).find(|known| is_same(known.plugin())).cloned()
    }
}

/// A tool that is lost to a change of a setting must not vanish without a word.
fn moved(plugin: &Plugin, grant: &Grant) -> Option<String> {
    let needs = plugin.manifest.written_needs();
    let mut set = needs.filter(|need| plugin.manifest.settings.keys().any(|setting| need.names(setting)));
    let need = set.find(|need| {
        let mut alike = grant.capabilities.iter().filter(|held| held.is_same_kind(&need.capability)).peekable();
        alike.peek().is_some() && !alike.any(|held| held.overlaps(&need.capability))
    })?;
    let name = &plugin.manifest.name;
    Some(format!(
        "with its present settings {name} needs {}, which is not granted; run `reeve grant {name}`",
        need.capability
    ))
}
