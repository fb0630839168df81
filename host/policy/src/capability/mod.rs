//! The one grammar of manifests, grants, rules and policy.

mod host;
mod net;
mod scope;
mod words;

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use reeve_types::text;
use url::Url;

pub use self::host::{Endpoint, HostPattern};
use self::net::NetScope;
pub(crate) use self::net::{Place, is_public_address};
pub use self::scope::Scope;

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

#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub enum Capability {
    Read(Scope),
    Write(Scope),
    /// Commands that begin with these words. No words is any command.
    Run(Vec<String>),
    Unsandboxed(Vec<String>),
    Env(Name),
    Net(NetScope),
    Secret(Name, Place),
    Observe(Name),
    Rewrite(Name),
    /// For rules and policy alone.
    Tool(Name),
    Use(Feature),
}

/// A capability that is had whole or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Provider,
    State,
    History,
    Plan,
    Skills,
    Tools,
    Messages,
    MemoryRead,
    MemoryWrite,
    Agents,
    Ask,
}

/// A name, or with a final `*` every name that begins so.
#[derive(Clone, Debug)]
pub struct Name(String);

impl Name {
    fn parse(text: &str) -> Result<Self, String> {
        let stem = text.strip_suffix('*').unwrap_or(text);
        let is_valid =
            !text.is_empty() && stem.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        is_valid.then(|| Self(text.into())).ok_or("give a name, which may end in `*`".into())
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        self.0.strip_suffix('*').map_or(self.0 == name, |stem| name.starts_with(stem))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{text}` is not a capability: {problem}")]
pub struct InvalidCapability {
    text: String,
    problem: String,
}

impl Capability {
    pub const ANY_PUBLIC: Self = Self::Net(NetScope::ANY_PUBLIC);

    /// What it takes to send this request.
    pub fn request(method: &str, url: &Url) -> Self {
        Self::Net(NetScope { methods: vec![method.into()], place: Place::of(url) })
    }

    /// What it takes to have this secret sent there.
    pub fn secret(name: &str, url: &Url) -> Self {
        Self::Secret(Name(name.into()), Place::of(url))
    }

    /// What it takes to see a tool's calls. `*` is the whole turn.
    pub fn observe(tool: &str) -> Self {
        Self::Observe(Name(tool.into()))
    }

    /// What it takes to change a tool's results.
    pub fn rewrite(tool: &str) -> Self {
        Self::Rewrite(Name(tool.into()))
    }

    /// The secret that it is about.
    pub fn secret_name(&self) -> Option<&str> {
        if let Self::Secret(name, _) = self { Some(&name.0) } else { None }
    }

    /// The same for every path of its origin, if it has one.
    pub(crate) fn whole_origin(&self) -> Self {
        let mut wider = self.clone();
        if let Self::Net(NetScope { place: Place::Below(url), .. }) | Self::Secret(_, Place::Below(url)) = &mut wider {
            url.set_path("");
        }
        wider
    }

    /// The same request, to any public address.
    pub(crate) fn anywhere(&self) -> Option<Self> {
        let Self::Net(scope) = self else { return None };
        Some(Self::Net(NetScope { methods: scope.methods.clone(), place: Place::AnyPublic }))
    }

    /// Whether it is for requests to one origin.
    pub fn names_a_place(&self) -> bool {
        matches!(self, Self::Net(NetScope { place: Place::Below(_), .. }))
    }

    /// For a variable that exists, whatever is in its name.
    pub(crate) fn variable(name: &str) -> Self {
        Self::Env(Name(name.replace('*', "_")))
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

    /// True only if this covers all that `other` does.
    pub fn includes(&self, other: &Self) -> bool {
        use Capability::{Env, Net, Observe, Read, Rewrite, Run, Secret, Tool, Unsandboxed, Use, Write};
        match (self, other) {
            (Read(wide), Read(narrow)) | (Write(wide), Write(narrow)) => wide.includes(narrow),
            (Run(wide), Run(narrow)) | (Unsandboxed(wide), Unsandboxed(narrow)) => narrow.starts_with(wide),
            (Env(wide), Env(narrow))
            | (Observe(wide), Observe(narrow))
            | (Rewrite(wide), Rewrite(narrow))
            | (Tool(wide), Tool(narrow)) => wide.matches(&narrow.0),
            (Net(wide), Net(narrow)) => wide.includes(narrow),
            (Secret(wide, here), Secret(narrow, there)) => wide.matches(&narrow.0) && here.includes(there),
            (Use(one), Use(another)) => one == another,
            _ => false,
        }
    }

    /// False only if no effect is covered by both.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Read(one), Self::Read(another)) | (Self::Write(one), Self::Write(another)) => one.overlaps(another),
            (Self::Net(one), Self::Net(another)) => one.overlaps(another),
            (Self::Secret(one, here), Self::Secret(another, there)) => {
                (one.matches(&another.0) || another.matches(&one.0)) && here.overlaps(there)
            }
            _ => self.includes(other) || other.includes(self),
        }
    }

    pub fn is_same_kind(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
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

impl PartialEq for Capability {
    fn eq(&self, other: &Self) -> bool {
        self.includes(other) && other.includes(self)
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

    fn capability(text: &str) -> Capability {
        text.parse().unwrap()
    }

    #[test]
    fn every_form_prints_as_it_is_written() {
        let forms = "read:**/*.pem; write:/srv/x; run:*; run:git commit -m 'a b'; unsandboxed:git push; env:DB_*; net:*; \
            net:GET,HEAD https://host.example/api/; net:{url}; secret:token@https://host.example:8443; observe:*; \
            rewrite:shell_exec; tool:mcp__docs__*";
        for text in forms.split("; ").chain(FEATURES.map(|feature| feature.1)) {
            assert_eq!(capability(text).to_string(), text);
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

    #[test]
    fn one_includes_another_only_if_it_covers_all_of_it() {
        for (wide, narrow, expected) in [
            ("read:**", "read:src/*.rs", true),
            ("read:**", "read:/etc/hosts", false),
            ("read:**", "write:a", false),
            ("read:*", "read:**", false),
            ("read:**/*.rs", "read:src/a.rs", true),
            ("run:cargo test *", "run:cargo test --lib", true),
            ("run:cargo test", "run:cargo testament", false),
            ("run:*", "unsandboxed:ls", false),
            ("tool:mcp__*", "tool:mcp__a__*", true),
            ("tool:a", "tool:*", false),
            ("net:https://h.example/api", "net:GET https://H.example.:443/api/x", true),
            ("net:https://h.example/api", "net:https://h.example/api2", false),
            ("net:https://h.example/api", "net:https://h.example/api/../admin", false),
            ("net:https://h.example", "net:http://h.example", false),
            ("net:GET https://h.example", "net:https://h.example", false),
            ("net:*", "net:https://h.example", true),
            ("secret:t@https://h.example", "secret:t@https://other.example", false),
            ("memory:read", "memory:write", false),
        ] {
            assert_eq!(capability(wide).includes(&capability(narrow)), expected, "{wide} over {narrow}");
        }
    }

    #[test]
    fn a_private_address_must_be_named() {
        for host in [
            "localhost",
            "a.localhost.",
            "127.1",
            "0x7f000001",
            "10.0.0.1",
            "169.254.0.1",
            "100.64.0.1",
            "[::1]",
            "[::ffff:10.0.0.1]",
            "[fd00::1]",
        ] {
            let private = capability(&format!("net:http://{host}"));
            assert!(!capability("net:*").includes(&private), "{host}");
            assert!(capability("net:*").overlaps(&private), "{host}");
        }
    }
}
