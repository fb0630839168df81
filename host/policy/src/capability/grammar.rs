//! A capability as it is written.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use reeve_types::text;

use super::{Capability, Feature, Name, NetScope, Place, Scope};

/// Far longer than any that is written in earnest, and it bounds the work of matching one.
const MAX_BYTES: usize = 4096;
const KINDS: [&str; 10] = ["read", "write", "run", "unsandboxed", "env", "net", "secret", "observe", "rewrite", "tool"];
const FEATURES: [(Feature, &str); 11] = [
    (Feature::Provider, "provider"),
    (Feature::State, "state"),
    (Feature::History, "history"),
    (Feature::Plan, "plan"),
    (Feature::Skills, "skills"),
    (Feature::Tools, "tools"),
    (Feature::Messages, "messages"),
    (Feature::MemoryRead, "memory:read"),
    (Feature::MemoryWrite, "memory:write"),
    (Feature::Agents, "agents"),
    (Feature::Ask, "ask"),
];

#[derive(Debug, thiserror::Error)]
#[error("`{text}` is not a capability: {problem}")]
pub struct InvalidCapability {
    text: String,
    problem: String,
}

impl Capability {
    /// One of the `capabilities` of an MCP server or a hook's command, which the sandbox must be able to give.
    pub fn parse_for_program(text: &str, home: Option<&Path>) -> Result<Self, String> {
        match Self::parse_at_home(text, home) {
            Ok(Self::Read(_) | Self::Write(_)) if !text.trim_end().ends_with("**") => Err(format!(
                "the sandbox opens whole folders, so `{text}` would give it nothing; name a folder, and end with /**"
            )),
            Ok(held @ (Self::Read(_) | Self::Write(_) | Self::Net(_))) => Ok(held),
            Ok(other) => Err(format!("its `capabilities` take only read:, write: and net:, and not {other}")),
            Err(error) => Err(error.to_string()),
        }
    }

    /// Like parsing, but a path may begin with `~/`.
    pub fn parse_at_home(text: &str, home: Option<&Path>) -> Result<Self, InvalidCapability> {
        match (text.trim().split_once(":~/"), home.and_then(Path::to_str).and_then(Scope::exactly)) {
            (Some((kind @ ("read" | "write"), rest)), Some(home)) => {
                format!("{kind}:{}/{rest}", home.as_str().trim_end_matches("/**")).parse()
            }
            _ => text.parse(),
        }
    }
}

fn parse(text: &str) -> Result<Capability, String> {
    if text.len() > MAX_BYTES || text.contains(char::is_control) {
        return Err(format!("it must be one line of at most {MAX_BYTES} bytes"));
    }
    if let Some((feature, _)) = FEATURES.iter().find(|(_, name)| *name == text) {
        return Ok(Capability::Use(*feature));
    }
    let (kind, rest) = text.split_once(':').map_or((text, ""), |(kind, rest)| (kind, rest.trim()));
    match kind {
        "read" | "write" if rest.starts_with("~/") => Err("`~` is not known here; write the path in full".into()),
        "read" | "write" if rest.starts_with('$') => {
            Err("variables are not expanded; write the path, or `~/` for the home".into())
        }
        "read" => Scope::parse(rest).map(Capability::Read),
        "write" => Scope::parse(rest).map(Capability::Write),
        "run" => prefix(rest).map(Capability::Run),
        "unsandboxed" => prefix(rest).map(Capability::Unsandboxed),
        "env" => Name::parse(rest).map(Capability::Env),
        "net" => NetScope::parse(rest).map(Capability::Net),
        "secret" => {
            let (name, origin) = rest.split_once('@').ok_or("write it as secret:NAME@ORIGIN")?;
            Ok(Capability::Secret(Name::parse(name)?, Place::parse(origin)?))
        }
        "observe" => Name::parse(rest).map(Capability::Observe),
        "rewrite" => Name::parse(rest).map(Capability::Rewrite),
        "tool" => Name::parse(rest).map(Capability::Tool),
        _ => Err(match text::nearest(kind, KINDS.into_iter().chain(FEATURES.map(|feature| feature.1))) {
            Some(known) => format!("did you mean `{known}`?"),
            None => format!("it must begin with one of {}", KINDS.map(|kind| format!("{kind}:")).join(" ")),
        }),
    }
}

/// A final `*` says what a prefix means anyway, and people write it out of habit.
fn prefix(text: &str) -> Result<Vec<String>, String> {
    let stem = text.strip_suffix(" *").or(text.strip_suffix(":*")).unwrap_or(text);
    match shlex::split(stem) {
        _ if text == "*" => Ok(Vec::new()),
        Some(words)
            if words.iter().any(|word| word.contains('*') || matches!(word.as_str(), "&&" | "||" | "|" | ";")) =>
        {
            Err("it takes the first words of one command, with no wildcard or operator".into())
        }
        Some(words) if !words.is_empty() => Ok(words),
        _ => Err("give the first words of a command, or `*` for any".into()),
    }
}

impl FromStr for Capability {
    type Err = InvalidCapability;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse(text.trim()).map_err(|problem| InvalidCapability { text: text::one_line(text, 200), problem })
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
        let words = |words: &[String]| match words {
            [] => "*".into(),
            _ => shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default(),
        };
        match self {
            Self::Read(scope) => write!(formatter, "read:{}", scope.as_str()),
            Self::Write(scope) => write!(formatter, "write:{}", scope.as_str()),
            Self::Run(prefix) => write!(formatter, "run:{}", words(prefix)),
            Self::Unsandboxed(prefix) => write!(formatter, "unsandboxed:{}", words(prefix)),
            Self::Env(name) => write!(formatter, "env:{}", name.0),
            Self::Net(scope) => write!(formatter, "net:{scope}"),
            Self::Secret(name, place) => write!(formatter, "secret:{}@{place}", name.0),
            Self::Observe(name) => write!(formatter, "observe:{}", name.0),
            Self::Rewrite(name) => write!(formatter, "rewrite:{}", name.0),
            Self::Tool(name) => write!(formatter, "tool:{}", name.0),
            Self::Use(feature) => {
                formatter.write_str(FEATURES.iter().find(|known| known.0 == *feature).map_or("", |known| known.1))
            }
        }
    }
}

impl serde::Serialize for Capability {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_prints_as_it_is_written() {
        let forms = "read:**/*.pem; write:/srv/x; run:*; run:git commit -m 'a b'; unsandboxed:git push; env:DB_*; net:*; \
            net:GET,HEAD https://host.example/api/; net:{url}; secret:token@https://host.example:8443; observe:*; \
            rewrite:shell_exec; tool:mcp__docs__*";
        for text in forms.split("; ").chain(FEATURES.map(|feature| feature.1)) {
            assert_eq!(text.parse::<Capability>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_malformed_one_is_told_why() {
        for (text, problem) in [
            ("raed:**", "did you mean `read`?"),
            ("memory", "did you mean `memory:"),
            ("read:", "give a glob"),
            ("read:a/../b", "no `.` or `..`"),
            ("write:[a", "unclosed"),
            ("run:", "first words"),
            ("run:git*", "no wildcard"),
            ("run:cd x && make", "no wildcard or operator"),
            ("net:host.example", "an origin such as"),
            ("net:https://*.example", "an origin such as"),
            ("net:get https://host.example", "in capitals"),
            ("secret:token", "NAME@ORIGIN"),
            ("env:A B", "give a name"),
        ] {
            let error = text.parse::<Capability>().unwrap_err().to_string();
            assert!(error.contains(problem), "{error}");
        }
    }
}
