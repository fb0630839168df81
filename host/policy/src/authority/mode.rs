//! The approval modes.

use std::fmt;
use std::str::FromStr;

/// What goes ahead without asking, from the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(try_from = "String")]
pub enum Mode {
    /// Reads, and commands that the sandbox keeps from writing. The rest is refused.
    #[default]
    ReadOnly,
    /// The same, and the rest asks.
    Ask,
    /// Also writes in the workspace, and any sandboxed command.
    Auto,
    /// All that no rule, grant or policy refuses.
    Allow,
}

const NAMES: [(Mode, &str); 4] =
    [(Mode::ReadOnly, "read-only"), (Mode::Ask, "ask"), (Mode::Auto, "auto"), (Mode::Allow, "allow")];

impl FromStr for Mode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = NAMES.iter().find(|known| known.1 == text);
        known.map(|known| known.0).ok_or_else(|| format!("`{text}` is not a mode; use read-only, ask, auto or allow"))
    }
}

impl TryFrom<String> for Mode {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(NAMES.iter().find(|known| known.0 == *self).map_or("", |known| known.1))
    }
}
