//! The keys of `config.toml`, as written.

use std::collections::BTreeMap;

use reeve_policy::Mode;
use serde::Deserialize;

use crate::sandbox::SandboxSettings;

/// For suggesting the key that a typo was meant to be.
pub const KEYS: &[&str] = &[
    "model",
    "providers",
    "type",
    "base_url",
    "api_key",
    "max_retries",
    "models",
    "context_window",
    "max_output_tokens",
    "approval",
    "rules",
    "allow",
    "ask",
    "deny",
    "folders",
    "read",
    "write",
    "sandbox",
    "backend",
    "network",
    "host_ports",
    "readable",
    "writable",
    "pass_env",
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub model: Option<String>,
    pub approval: Option<Mode>,
    pub providers: BTreeMap<String, ProviderSettings>,
    pub rules: RuleSettings,
    pub folders: FolderSettings,
    pub sandbox: SandboxSettings,
}

/// A misspelt key here would drop a denial, so it is an error and not a warning.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of allow, ask and deny lists")]
pub struct RuleSettings {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of read, write and deny lists")]
pub struct FolderSettings {
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub deny: Vec<String>,
}

impl Settings {
    pub fn has_literal_key(&self) -> bool {
        let is_variable = |key: &str| key.starts_with("${") && key.ends_with('}') && !key.contains(":-");
        self.providers.values().filter_map(|provider| provider.api_key.as_deref()).any(|key| !is_variable(key))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table of a provider's settings")]
pub struct ProviderSettings {
    #[serde(rename = "type")]
    pub plugin: Option<String>,
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    pub max_retries: Option<u32>,
    pub models: BTreeMap<String, ModelSettings>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, expecting = "a table of a model's settings")]
pub struct ModelSettings {
    pub context_window: Option<u64>,
    pub max_output_tokens: Option<u32>,
}
