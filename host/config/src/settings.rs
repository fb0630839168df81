//! The keys of `config.toml`, as written.

use std::collections::BTreeMap;

use reeve_policy::Mode;
use reeve_types::Effort;
use serde::Deserialize;

use crate::agents::{AgentSettings, MessageSettings};
use crate::chat::{ChatSettings, Language};
use crate::context::ContextSettings;
use crate::hooks::HookSettings;
use crate::logs::LogSettings;
use crate::mcp::McpSettings;
use crate::memory::MemorySettings;
use crate::model::settings::ProviderSettings;
use crate::plugins::PluginSettings;
use crate::sandbox::SandboxSettings;
use crate::skills::SkillSettings;
use crate::tools::{RuleEntry, RunSettings, ToolSettings};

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
    "fallback_models",
    "compact_model",
    "context",
    "compact_at",
    "fold_at",
    "idle_at",
    "idle_after",
    "rule_files",
    "reasoning_effort",
    "preset",
    "token_command",
    "key_header",
    "headers",
    "connect_timeout",
    "idle_timeout",
    "stream",
    "service_tier",
    "options",
    "model_id",
    "price",
    "thinking",
    "least_effort",
    "effort_as_budget",
    "vision",
    "max_images",
    "parallel_calls",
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
    "plugins",
    "language",
    "chat",
    "alt_screen",
    "theme",
    "history",
    "markdown",
    "show_reasoning",
    "edit_tool",
    "tools",
    "disabled",
    "preferred",
    "deferred",
    "max_output_bytes",
    "run",
    "deadline_env",
    "loop_guard",
    "nudge",
    "nudge_rules",
    "output_rules",
    "skills",
    "list_max",
    "always_load",
    "memory",
    "enabled",
    "distill",
    "command",
    "timeout",
    "agents",
    "max_concurrent",
    "max_steps",
    "max_tokens",
    "roles",
    "instructions",
    "description",
    "messages",
    "max_hops",
    "hooks",
    "event",
    "matcher",
    "capabilities",
    "mcp",
    "wait",
    "servers",
    "args",
    "cwd",
    "env",
    "url",
    "read_only",
    "start_timeout",
    "logs",
    "level",
    "max_bytes",
    "max_files",
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub model: Option<String>,
    pub fallback_models: Vec<String>,
    pub compact_model: Option<String>,
    pub context: ContextSettings,
    pub reasoning_effort: Option<Effort>,
    pub approval: Option<Mode>,
    pub language: Language,
    pub chat: ChatSettings,
    pub providers: BTreeMap<String, ProviderSettings>,
    pub tools: ToolSettings,
    pub run: RunSettings,
    pub memory: MemorySettings,
    pub nudge: Option<bool>,
    /// Here for their shape to be checked. They are read layer by layer.
    pub nudge_rules: BTreeMap<String, RuleEntry>,
    pub output_rules: BTreeMap<String, RuleEntry>,
    pub rules: RuleSettings,
    pub folders: FolderSettings,
    pub sandbox: SandboxSettings,
    pub skills: SkillSettings,
    pub plugins: BTreeMap<String, PluginSettings>,
    pub agents: AgentSettings,
    pub messages: MessageSettings,
    pub hooks: BTreeMap<String, HookSettings>,
    pub mcp: McpSettings,
    pub logs: LogSettings,
}

impl Settings {
    /// Also gives the unknown keys. All settings are read here, as each other way would add 400 KiB to the binary.
    pub fn read(text: &str) -> Result<(Self, Vec<String>), toml::de::Error> {
        let mut unknown = Vec::new();
        let settings =
            serde_ignored::deserialize(toml::Deserializer::parse(text)?, |key| unknown.push(key.to_string()))?;
        Ok((settings, unknown))
    }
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
