//! The plugins of a run.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use reeve_package::{MAX_PLUGIN_BYTES, Plugin};

use crate::Error;

/// The built-in plugins, then those in `files`. None may take a name that another has.
pub fn load(files: &[PathBuf]) -> Result<Vec<Plugin>, Error> {
    let mut plugins =
        reeve_builtins::plugins().map_err(|error| Error::Setup(format!("a built-in plugin is unusable: {error}")))?;
    for file in files {
        let plugin = read(file).and_then(|plugin| check_names(&plugin, &plugins).map(|()| plugin));
        plugins.push(
            plugin.map_err(|problem| {
                Error::Setup(format!("the plugin {} cannot be loaded: {problem}", file.display()))
            })?,
        );
    }
    Ok(plugins)
}

fn read(file: &Path) -> Result<Plugin, String> {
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
