//! The one grammar of manifests, grants, rules and policy.

mod grammar;
mod host;
mod net;
mod scope;
mod words;

use url::Url;

pub use self::grammar::InvalidCapability;
pub use self::host::{Endpoint, HostPattern};
use self::net::NetScope;
pub(crate) use self::net::{Place, is_public_address};
pub use self::scope::Scope;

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

impl PartialEq for Capability {
    fn eq(&self, other: &Self) -> bool {
        self.includes(other) && other.includes(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn capability(text: &str) -> Capability {
        text.parse().unwrap()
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
