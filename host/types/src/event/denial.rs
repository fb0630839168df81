//! A refusal, and who made it.

use serde::Serialize;

/// An effect that was refused.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Denial {
    /// The call that asked for it.
    pub id: String,
    /// The plugin that the call went to.
    pub plugin: String,
    /// What it would have taken, such as `write:src/main.rs`.
    pub capability: String,
    /// What refused it.
    pub by: Decider,
    /// Where the rule or policy is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// How the user can allow it, or whom to ask. The model is not told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

impl Denial {
    #[doc(hidden)]
    pub fn new(
        id: String,
        plugin: String,
        capability: String,
        by: Decider,
        source: Option<String>,
        remedy: Option<String>,
    ) -> Self {
        Self { id, plugin, capability, by, source, remedy }
    }
}

/// What allowed or refused an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decider {
    /// The path is in no folder that has this access.
    Workspace,
    /// The path is Reeve's own, or controls what git or Reeve does.
    Protection,
    /// The tool's manifest.
    Manifest,
    /// The plugin's grant in this workspace.
    Grant,
    /// An administrator's policy.
    Policy,
    /// A rule, or an earlier answer that became one.
    Rule,
    /// The approval mode.
    Mode,
    /// The user, when asked.
    User,
    /// It needed approval, and there was nobody to ask.
    Approval,
    /// The sandbox cannot hold the command to a limit.
    Sandbox,
    /// A required audit record could not be written.
    Audit,
    /// A hook blocked it, or failed.
    Hook,
    /// It is beyond a sub-agent's type, or beyond the tool that started the sub-agent.
    Agent,
}

impl std::fmt::Display for Decider {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Serialize for Decider {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
