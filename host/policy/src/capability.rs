//! The grammar of capabilities.

use std::fmt;
use std::str::FromStr;

use crate::Scope;

#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub enum Capability {
    Read(Scope),
    Write(Scope),
    /// Commands that begin with these words. No words is any command.
    Run(Vec<String>),
}

#[derive(Debug, thiserror::Error)]
#[error("`{text}` is not a capability: {problem}")]
pub struct InvalidCapability {
    text: String,
    problem: String,
}

impl FromStr for Capability {
    type Err = InvalidCapability;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = match text.split_once(':').map(|(kind, rest)| (kind, rest.trim())) {
            Some(("read", glob)) => Scope::parse(glob).map(Self::Read),
            Some(("write", glob)) => Scope::parse(glob).map(Self::Write),
            Some(("run", "*")) => Ok(Self::Run(Vec::new())),
            Some(("run", "")) => Err("give the first words of a command, or `*` for any".into()),
            Some(("run", words)) => Ok(Self::Run(words.split_whitespace().map(String::from).collect())),
            _ => Err("expected read:GLOB, write:GLOB or run:PREFIX".into()),
        };
        parsed.map_err(|problem| InvalidCapability { text: text.into(), problem })
    }
}

impl TryFrom<String> for Capability {
    type Error = InvalidCapability;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(scope) => write!(formatter, "read:{}", scope.as_str()),
            Self::Write(scope) => write!(formatter, "write:{}", scope.as_str()),
            Self::Run(words) if words.is_empty() => formatter.write_str("run:*"),
            Self::Run(words) => write!(formatter, "run:{}", words.join(" ")),
        }
    }
}
