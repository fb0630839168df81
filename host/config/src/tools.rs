//! `[tools]`, `[run]`, and the nudge and output rules.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use toml::{Table, Value};

use crate::layers::is_amendment;
use crate::{Config, ConfigError, files};

/// Less would leave no room for the mark that says what was cut.
const LEAST_OUTPUT_BYTES: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table of disabled, preferred, deferred and max_output_bytes")]
pub struct ToolSettings {
    pub disabled: Vec<String>,
    pub preferred: Vec<String>,
    pub deferred: Deferral,
    pub max_output_bytes: Option<OutputBytes>,
}

/// Which tools are left out of the model's list.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "Value")]
pub enum Deferral {
    /// Those whose manifests say so.
    #[default]
    Auto,
    Named(Vec<String>),
}

impl TryFrom<Value> for Deferral {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value.as_str() {
            Some("auto") => Ok(Self::Auto),
            Some("never") => Ok(Self::Named(Vec::new())),
            _ => value.try_into().map(Self::Named).or(Err("deferred must be \"auto\", \"never\" or a list of tools")),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "usize")]
pub struct OutputBytes(pub usize);

impl TryFrom<usize> for OutputBytes {
    type Error = String;

    fn try_from(bytes: usize) -> Result<Self, String> {
        (bytes >= LEAST_OUTPUT_BYTES)
            .then_some(Self(bytes))
            .ok_or(format!("max_output_bytes must be at least {LEAST_OUTPUT_BYTES}"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table of deadline_env and loop_guard")]
pub struct RunSettings {
    deadline_env: Option<String>,
    loop_guard: Option<bool>,
}

/// A nudge or output rule as the configuration has it.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table such as { enabled = false }")]
pub struct RuleEntry {
    pub enabled: Option<bool>,
    /// The plugin's rule that does the work, if that has another name.
    #[serde(rename = "use")]
    pub based_on: Option<String>,
    #[serde(flatten)]
    pub options: Table,
}

#[doc(hidden)]
impl Config {
    pub fn tools(&self) -> &ToolSettings {
        &self.settings.tools
    }

    pub fn nudges(&self) -> bool {
        self.settings.nudge != Some(false)
    }

    pub fn guards_loops(&self) -> bool {
        self.settings.run.loop_guard != Some(false)
    }

    /// The rules under `section`, each with its source. A file's entry replaces an earlier one whole,
    /// while a variable or a flag, which gives one key, amends it.
    pub fn rule_entries(&self, section: &str) -> BTreeMap<String, (RuleEntry, &str)> {
        let mut tables: BTreeMap<&String, (Table, &str)> = BTreeMap::new();
        for (source, layer) in &self.layers {
            for (name, entry) in layer.get(section).and_then(Value::as_table).into_iter().flatten() {
                let mut table = tables.remove(name).filter(|_| is_amendment(source)).unwrap_or_default().0;
                table.extend(entry.as_table().cloned().unwrap_or_default());
                tables.insert(name, (table, source));
            }
        }
        let read =
            |(name, (table, source)): (&String, (Table, _))| Some((name.clone(), (table.try_into().ok()?, source)));
        tables.into_iter().filter_map(read).collect()
    }

    /// Until the time in the variable that `run.deadline_env` names, if that is set.
    pub fn time_to_deadline(&self) -> Result<Option<Duration>, ConfigError> {
        let variable = self.settings.run.deadline_env.as_deref();
        let Some((name, text)) = variable.and_then(|name| Some((name, self.environment.get(name)?))) else {
            return Ok(None);
        };
        let deadline: jiff::Timestamp = text.trim().parse().map_err(|_| {
            ConfigError(format!(
                "{name}, which run.deadline_env names, must hold an RFC 3339 time such as 2030-01-31T18:00:00Z"
            ))
        })?;
        Ok(Some(deadline.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default()))
    }

    /// The text of a file in the home that a plugin's setting stands for.
    pub fn setting_file(&self, name: &str) -> Result<Option<String>, ConfigError> {
        files::read_if_present(&self.home.root().join(name))
    }
}
