//! A capability that a plugin asks for, with its reason.

use reeve_policy::{Capability, InvalidCapability};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "WrittenNeed", into = "WrittenNeed")]
pub struct Need {
    /// With any settings filled in, once the manifest is configured.
    pub capability: Capability,
    pub written: String,
    pub reason: String,
    /// The tool is still of use without it.
    pub optional: bool,
    /// Its whole origin is one of the user's own settings.
    pub is_chosen: bool,
    /// A workspace has set one of its settings.
    pub is_workspaces: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { capability = \"read:**\", reason = \"to …\" }")]
struct WrittenNeed {
    capability: String,
    reason: String,
    #[serde(default)]
    optional: bool,
}

impl TryFrom<WrittenNeed> for Need {
    type Error = InvalidCapability;

    fn try_from(WrittenNeed { capability, reason, optional }: WrittenNeed) -> Result<Self, Self::Error> {
        Ok(Self {
            capability: capability.parse()?,
            written: capability.trim().into(),
            reason,
            optional,
            is_chosen: false,
            is_workspaces: false,
        })
    }
}

impl From<Need> for WrittenNeed {
    fn from(Need { written, reason, optional, .. }: Need) -> Self {
        Self { capability: written, reason, optional }
    }
}

impl Need {
    pub fn names(&self, setting: &str) -> bool {
        self.written.contains(&format!("{{{setting}}}"))
    }

    /// Whether its address begins with the setting, and adds nothing but a path.
    pub(crate) fn has_origin_in(&self, setting: &str) -> bool {
        let address = match self.capability {
            Capability::Secret(..) => self.written.split_once('@').map(|(_, address)| address),
            _ => self.written.strip_prefix("net:").and_then(|rest| rest.split_whitespace().last()),
        };
        let rest = address.and_then(|address| address.strip_prefix(&format!("{{{setting}}}")));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}
