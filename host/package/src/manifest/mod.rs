//! `plugin.toml`.

mod need;
mod provider;
mod read;
mod secret;
mod suggestions;
mod validate;

use std::collections::BTreeMap;

use reeve_policy::{Capability, Feature};
use reeve_types::{Aliases, HookCommand, HookEvent, Matcher};
use serde::{Deserialize, Serialize};

pub use self::need::Need;
pub use self::provider::{KeyHeader, ModelListing, ProviderManifest};
pub use self::secret::SecretManifest;
pub use self::suggestions::SuggestedServer;
pub use self::validate::check_name;
use crate::BundledSkill;

/// Unknown keys are skipped, so that a manifest can gain optional ones.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    #[serde(default)]
    pub description: String,
    /// What the model is told for as long as the plugin is granted.
    #[serde(default)]
    pub instructions: String,
    /// From the component's own section, whatever `plugin.toml` says.
    #[serde(default)]
    pub bundled_skills: Vec<BundledSkill>,
    #[serde(default)]
    pub tools: Vec<ToolManifest>,
    pub provider: Option<ProviderManifest>,
    #[serde(default)]
    pub nudge_rules: Vec<RuleManifest>,
    #[serde(default)]
    pub output_rules: Vec<RuleManifest>,
    #[serde(default)]
    pub hooks: Vec<HookManifest>,
    #[serde(default)]
    pub settings: BTreeMap<String, SettingManifest>,
    #[serde(default)]
    pub secrets: BTreeMap<String, SecretManifest>,
    /// Suggestions. A grant starts none of them.
    #[serde(default)]
    pub mcp_servers: BTreeMap<String, SuggestedServer>,
    /// Suggestions too.
    #[serde(default)]
    pub hook_commands: BTreeMap<String, HookCommand>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SettingManifest {
    pub description: String,
    /// It also gives the setting's type, which is otherwise text.
    pub default: Option<serde_json::Value>,
    pub optional: bool,
    /// Unless the user sets it, it is the text of this file in Reeve's home.
    pub file: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolManifest {
    pub name: String,
    pub description: String,
    /// A JSON Schema as text, for a plugin whose SDK does not derive one.
    #[serde(default)]
    pub parameters: String,
    #[serde(default)]
    pub aliases: Aliases,
    #[serde(default)]
    pub needs: Vec<Need>,
    /// It is offered only where somebody can answer its questions.
    #[serde(default)]
    pub interactive: bool,
    /// It is offered only while one of its `net:` needs is left, though each may be optional.
    #[serde(default)]
    pub online: bool,
    /// It is rarely used, so the model gets its schema only on asking.
    #[serde(default)]
    pub deferred: bool,
    /// A job for which the host refers the model to it. One that the host does not know means nothing.
    pub role: Option<String>,
    /// How much of a result the model should get, if less than usual.
    pub output_bytes: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RuleManifest {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub needs: Vec<Need>,
    /// With `false`, it is there for the user's configuration to use.
    pub enabled: Option<bool>,
    /// An output rule is not shown a shorter result.
    #[serde(default)]
    pub min_bytes: usize,
    /// How often a nudge rule may send the model back in a turn. Those without share one round.
    pub rounds: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HookManifest {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub event: HookEvent,
    #[serde(default)]
    pub matcher: Matcher,
    #[serde(default)]
    pub needs: Vec<Need>,
}

impl ToolManifest {
    /// The needs that it cannot work without.
    pub fn essentials(&self) -> Vec<Capability> {
        self.needs.iter().filter(|need| !need.optional).map(|need| need.capability.clone()).collect()
    }
}

impl Manifest {
    pub fn has_tool(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool.name == name)
    }

    pub fn needs(&self) -> impl Iterator<Item = &Capability> {
        let translating = self.provider.as_ref().map(|_| &Capability::Use(Feature::Provider));
        self.written_needs().map(|need| &need.capability).chain(translating)
    }

    pub fn written_needs(&self) -> impl Iterator<Item = &Need> {
        self.needers().flat_map(|(_, needs)| needs)
    }

    /// Each tool, hook and rule, by name, with its needs.
    pub fn needers(&self) -> impl Iterator<Item = (&String, &[Need])> {
        let rules = self.nudge_rules.iter().chain(&self.output_rules).map(|rule| (&rule.name, &rule.needs[..]));
        self.actors().chain(rules)
    }

    /// Those of them that can have effects.
    pub fn actors(&self) -> impl Iterator<Item = (&String, &[Need])> {
        let hooks = self.hooks.iter().map(|hook| (&hook.name, &hook.needs[..]));
        self.tools.iter().map(|tool| (&tool.name, &tool.needs[..])).chain(hooks)
    }

    /// The interfaces that it promises to export.
    pub fn exports(&self) -> Vec<&'static str> {
        let all = [
            ("tool", !self.tools.is_empty()),
            ("provider", self.provider.is_some()),
            ("nudge", !self.nudge_rules.is_empty()),
            ("output", !self.output_rules.is_empty()),
            ("hook", !self.hooks.is_empty()),
        ];
        all.into_iter().filter_map(|(name, is_promised)| is_promised.then_some(name)).collect()
    }
}
