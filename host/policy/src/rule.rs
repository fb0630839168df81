//! Allow, ask and deny rules.

use serde::{Deserialize, Serialize};

use crate::{Capability, PluginId};

/// In order of strictness: deny beats ask, and ask beats allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub verdict: Verdict,
    pub capability: Capability,
    pub origin: RuleOrigin,
    /// Where it is written, for people: `FILE:LINE`, a flag or a variable.
    pub source: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RuleOrigin {
    Policy,
    Config,
    /// Given for this run, and so able to lift the default of read-only.
    Flag,
    /// The user's answer to a question, which holds for that plugin alone.
    Answer(PluginId),
}

impl Rule {
    /// An `--allow`, the one kind of allowance that can count in a read-only run.
    pub fn is_allowed_by_flag(&self) -> bool {
        self.origin == RuleOrigin::Flag && self.verdict == Verdict::Allow
    }
}
