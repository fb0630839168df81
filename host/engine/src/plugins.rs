//! The plugins of a run.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use reeve_config::Config;
use reeve_package::{MAX_PLUGIN_BYTES, Plugin};
use reeve_policy::{Authority, Grant};

use crate::Error;

/// The built-in plugins, then those in `files`. None may take a name that another has.
pub fn load(files: &[PathBuf]) -> Result<Vec<Plugin>, Error> {
    let mut plugins =
        reeve_builtins::plugins().map_err(|error| Error::Setup(format!("a built-in plugin is unusable: {error}")))?;
    for file in files {
        let plugin = read(file).and_then(|plugin| check_names(&plugin, &plugins).map(|()| plugin));
        plugins.push(plugin.map_err(|problem| unloadable(file, &problem))?);
    }
    Ok(plugins)
}

pub fn unloadable(file: &Path, problem: &str) -> Error {
    Error::Setup(format!("the plugin {} cannot be loaded: {problem}", file.display()))
}

/// Fails with the refusal of the first policy that does not admit `plugin`.
pub fn check_admitted(config: &Config, plugin: &Plugin) -> Result<(), String> {
    config.policies().iter().try_for_each(|policy| policy.check_plugin(&plugin.id()))
}

/// Those that every policy admits. A file that one does not is an error, as it was asked for by name.
pub fn permitted(config: &Config, files: &[PathBuf]) -> Result<Vec<Plugin>, Error> {
    let mut permitted = Vec::new();
    for plugin in load(files)? {
        match check_admitted(config, &plugin) {
            Ok(()) => permitted.push(plugin),
            Err(refusal) if plugin.id().digest.is_some() || files.is_empty() => return Err(Error::Forbidden(refusal)),
            Err(_) => {}
        }
    }
    Ok(permitted)
}

/// What the plugin has in a workspace, or with `None` in all, and where that is written. With no
/// record it has what it needs: it is built in, or was loaded by name for this run.
pub fn grant(config: &Config, plugin: &Plugin, workspace: Option<&str>) -> (Grant, String) {
    let recorded = config.ledgers().iter().find_map(|(file, ledger)| {
        let record = ledger.record(&plugin.id(), workspace)?;
        let scope = if record.workspace.is_some() { "this workspace" } else { "all workspaces" };
        Some((record.grant(), format!("{}, for {scope}", file.path().display())))
    });
    recorded.unwrap_or_else(|| (Grant::of(plugin.manifest.needs().cloned()), "its manifest".into()))
}

pub fn grant_in_force(config: &Config, authority: &Authority, plugin: &Plugin) -> Grant {
    let mut grant = grant(config, plugin, Some(&config.workspace().key)).0;
    reeve_gate::survey_grant(authority, &mut grant);
    grant
}

pub fn check_tool_names<'a>(plugins: &[Plugin], mut names: impl Iterator<Item = &'a String>) -> Result<(), Error> {
    let known: Vec<&str> =
        plugins.iter().flat_map(|plugin| &plugin.manifest.tools).map(|tool| tool.name.as_str()).collect();
    match names.find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(Error::Setup(format!("--tools: there is no tool `{name}`; there are {}", known.join(", ")))),
        None => Ok(()),
    }
}

pub fn read(file: &Path) -> Result<Plugin, String> {
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|file| file.take(MAX_PLUGIN_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_PLUGIN_BYTES {
        return Err(format!("it is over the limit of {} MiB", MAX_PLUGIN_BYTES >> 20));
    }
    Plugin::parse(bytes).map_err(|error| error.to_string())
}

fn check_names(Plugin { manifest, .. }: &Plugin, loaded: &[Plugin]) -> Result<(), String> {
    let manifests = || loaded.iter().map(|plugin| &plugin.manifest);
    if manifests().any(|other| other.name == manifest.name) {
        return Err(format!("a plugin named {} is loaded already", manifest.name));
    }
    let owners: HashMap<&str, &str> = manifests()
        .flat_map(|other| other.tools.iter().map(|tool| (tool.name.as_str(), other.name.as_str())))
        .collect();
    match manifest.tools.iter().find_map(|tool| owners.get_key_value(tool.name.as_str())) {
        Some((tool, owner)) => Err(format!("the name of its tool {tool} is taken by the plugin {owner}")),
        None => Ok(()),
    }
}
