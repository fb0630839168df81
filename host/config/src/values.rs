//! The settings in force, each with where it comes from.

use serde::Serialize;
use toml::{Table, Value};

use crate::layers::is_amendment;
use crate::secrets::masked;
use crate::{Config, ConfigError};

const DEFAULTS: &str = "approval = 'ask'\nfallback_models = []\nlanguage = 'auto'\nsandbox.backend = 'auto'\n\
    chat = { alt_screen = false, history = 'project', markdown = true, show_reasoning = false, theme = 'auto' }";

#[derive(Clone, Serialize)]
pub struct Setting {
    pub key: String,
    /// As written, with any secret masked.
    pub value: Value,
    pub source: String,
}

/// The names that a dotted key is made of.
pub(crate) fn parse_key(key: &str) -> Result<Vec<String>, ConfigError> {
    let key = key.trim();
    match toml_edit::Key::parse(key) {
        Ok(keys) => Ok(keys.iter().map(|key| key.get().into()).collect()),
        // A shell has often eaten the quotes round a name such as `qwen3:8b`.
        Err(_) if !key.contains(['"', '\'', ' ']) && key.split('.').all(|name| !name.is_empty()) => {
            Ok(key.split('.').map(String::from).collect())
        }
        Err(_) => {
            Err(ConfigError(format!("`{key}` is not a key; write it as in providers.local.models.\"m-1.5\".vision")))
        }
    }
}

/// Each value that is not a table, with its path.
pub(crate) fn leaves(table: &Table) -> Vec<(Vec<&str>, &Value)> {
    let mut found = Vec::new();
    for (name, value) in table {
        match value {
            Value::Table(inner) => found
                .extend(leaves(inner).into_iter().map(|(path, leaf)| ([&[name.as_str()], &path[..]].concat(), leaf))),
            leaf => found.push((vec![name.as_str()], leaf)),
        }
    }
    found
}

impl Config {
    /// All settings, or those at or below `key`. A list that adds up is given once for each source.
    #[doc(hidden)]
    pub fn values(&self, key: Option<&str>) -> Result<Vec<Setting>, ConfigError> {
        Ok(self.values_shown_by(&key.map(parse_key).transpose()?.unwrap_or_default(), masked))
    }

    pub(crate) fn values_shown_by(&self, wanted: &[String], show: fn(&[&str], &Value) -> Value) -> Vec<Setting> {
        let mut unset: Vec<(String, Table)> = vec![("default".into(), DEFAULTS.parse().unwrap_or_default())];
        // The presets would swamp a list of everything.
        if let [section, name, ..] = wanted
            && section == "providers"
        {
            let nest = |table: Table| {
                Table::from_iter([(section.clone(), Table::from_iter([(name.clone(), table.into())]).into())])
            };
            unset.extend(self.unwritten(name).into_iter().map(|(source, table)| (source, nest(table))));
        }
        let mut settings: Vec<Setting> = Vec::new();
        for (source, layer) in unset.iter().chain(&self.layers) {
            // A file's server replaces an earlier one whole.
            let servers = layer.get("mcp").and_then(|mcp| mcp.get("servers")?.as_table());
            for name in servers.filter(|_| !is_amendment(source)).into_iter().flat_map(Table::keys) {
                settings.retain(|earlier| !earlier.key.starts_with(&format!("mcp.servers.{name}.")));
            }
            for (path, value) in leaves(layer).into_iter().filter(|(path, _)| path.iter().take(wanted.len()).eq(wanted))
            {
                let key = path.iter().map(|name| toml_edit::Key::new(*name).to_string()).collect::<Vec<_>>().join(".");
                if !(value.is_array() && matches!(path[0], "rules" | "folders" | "sandbox")) {
                    settings.retain(|earlier| earlier.key != key);
                }
                settings.push(Setting { key, value: show(&path, value), source: source.clone() });
            }
        }
        settings.sort_by(|left, right| left.key.cmp(&right.key));
        settings
    }
}
