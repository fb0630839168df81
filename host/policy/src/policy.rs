//! An administrator's policy file. Each applies by itself, so one more can only tighten.

use std::path::{Path, PathBuf};

use reeve_types::{Digest, text};
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use crate::capability::Place;
use crate::{Capability, Mode, PluginId, Rule, RuleOrigin, Scope, Verdict};

type List = Option<Spanned<Vec<Spanned<String>>>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    allow: List,
    ask: List,
    deny: List,
    workspaces: List,
    providers: List,
    models: List,
    plugins: List,
    approval: List,
    require_sandbox: Option<Spanned<bool>>,
    offline: Option<Spanned<bool>>,
    mcp: List,
    hooks: Option<Spanned<bool>>,
    min_version: Option<Spanned<String>>,
    message: Option<Spanned<String>>,
    #[serde(default)]
    sandbox: SandboxTable,
    #[serde(default)]
    audit: AuditTable,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct SandboxTable {
    writable: List,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct AuditTable {
    sink: Option<Spanned<String>>,
    required: Option<Spanned<bool>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sink {
    Syslog,
    File(PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct AuditSettings {
    pub sink: Option<Sink>,
    pub is_required: bool,
}

/// A list that is `None` sets no limit, and an empty one permits nothing.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub file: PathBuf,
    pub(crate) ceiling: Option<Vec<Capability>>,
    /// Its `ask` and `deny` lists, and what its switches forbid.
    pub(crate) rules: Vec<Rule>,
    workspaces: Option<Vec<Scope>>,
    providers: Option<Vec<Place>>,
    models: Option<Vec<globset::Glob>>,
    plugins: Option<Vec<String>>,
    modes: Option<Vec<Mode>>,
    servers: Option<Vec<ListedServer>>,
    forbids_hooks: bool,
    min_version: Option<semver::Version>,
    pub message: Option<String>,
    /// What commands may write besides the `write:` scopes.
    pub(crate) sandbox_writable: Option<Vec<Capability>>,
    requires_sandbox: bool,
    pub audit: AuditSettings,
    /// Each value as written: key, value and `FILE:LINE`.
    pub lines: Vec<(&'static str, String, String)>,
}

#[derive(Clone, Debug)]
enum ListedServer {
    Named(String),
    Within(Capability),
}

/// Turns values into limits, and notes where each one is.
struct Reader<'a> {
    file: &'a Path,
    line_ends: Vec<usize>,
    lines: Vec<(&'static str, String, String)>,
}

impl Reader<'_> {
    fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.file.display(), self.line_ends.partition_point(|&end| end < offset) + 1)
    }

    fn one<V: ToString, T>(
        &mut self,
        key: &'static str,
        value: Option<Spanned<V>>,
        convert: impl FnOnce(V, &str) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let Some(value) = value else { return Ok(None) };
        let place = self.place(value.span().start);
        self.lines.push((key, value.get_ref().to_string(), place.clone()));
        convert(value.into_inner(), &place).map(Some).map_err(|problem| format!("{place}: {key}: {problem}"))
    }

    fn list<T>(
        &mut self,
        key: &'static str,
        list: List,
        convert: impl Fn(&str, &str) -> Result<T, String>,
    ) -> Result<Option<Vec<T>>, String> {
        let Some(list) = list else { return Ok(None) };
        if list.get_ref().is_empty() {
            self.lines.push((key, "[]".into(), self.place(list.span().start)));
        }
        let items =
            list.into_inner().into_iter().map(|item| self.one(key, Some(item), |text, place| convert(&text, place)));
        items.filter_map(Result::transpose).collect::<Result<_, _>>().map(Some)
    }
}

impl Policy {
    /// An error names the file and the line.
    pub fn parse(file: &Path, text: &str, home: Option<&Path>) -> Result<Self, String> {
        let mut read =
            Reader { file, line_ends: text.match_indices('\n').map(|end| end.0).collect(), lines: Vec::new() };
        let raw: File = toml::from_str(text).map_err(|error| {
            format!("{}: {}", read.place(error.span().map_or(0, |span| span.start)), error.message())
        })?;
        let capability = |text: &str| Capability::parse_at_home(text, home).map_err(|error| error.to_string());
        let rule = |verdict, text: &str, place: &str| {
            Ok(Rule { verdict, capability: capability(text)?, origin: RuleOrigin::Policy, source: place.into() })
        };

        let ceiling = read.list("allow", raw.allow, |text, _| capability(text))?;
        let requires_sandbox = raw.require_sandbox.as_ref().is_some_and(|switch| *switch.get_ref());
        let mut rules = Vec::new();
        for (key, verdict, list) in [("ask", Verdict::Ask, raw.ask), ("deny", Verdict::Deny, raw.deny)] {
            rules.extend(read.list(key, list, |text, place| rule(verdict, text, place))?.into_iter().flatten());
        }
        for (key, switch, forbidden) in
            [("require_sandbox", raw.require_sandbox, "unsandboxed:*"), ("offline", raw.offline, "net:*")]
        {
            rules.extend(
                read.one(key, switch, |is_on, place| is_on.then(|| rule(Verdict::Deny, forbidden, place)).transpose())?
                    .flatten(),
            );
        }

        Ok(Self {
            file: file.into(),
            ceiling,
            rules,
            workspaces: read.list("workspaces", raw.workspaces, |text, _| {
                match capability(&format!("read:{text}"))? {
                    Capability::Read(scope) if scope.is_absolute() => Ok(scope),
                    _ => Err("give an absolute path, such as /srv/code/**".into()),
                }
            })?,
            providers: read.list("providers", raw.providers, |text, _| Place::parse(text))?,
            models: read.list("models", raw.models, |text, _| crate::glob(text, false))?,
            plugins: read.list("plugins", raw.plugins, |text, _| plugin(text))?,
            modes: read.list("approval", raw.approval, |text, _| text.parse())?,
            servers: read.list("mcp", raw.mcp, |text, _| match text.split_once(':') {
                None => Ok(ListedServer::Named(text.into())),
                Some(("run", _)) => capability(text).map(ListedServer::Within),
                Some(("http" | "https", _)) => capability(&format!("net:{text}")).map(ListedServer::Within),
                Some(_) => Err("give a server's name, its URL, or `run:` and the first words of its command".into()),
            })?,
            forbids_hooks: read.one("hooks", raw.hooks, |are_on, _| Ok(!are_on))?.unwrap_or(false),
            min_version: read.one("min_version", raw.min_version, |text, _| {
                text.parse().map_err(|_| "give a version such as \"0.1.0\"".into())
            })?,
            message: read.one("message", raw.message, |text, _| Ok(text::one_line(&text.replace('\n', " "), 500)))?,
            sandbox_writable: read.list("sandbox.writable", raw.sandbox.writable, |text, _| {
                capability(&format!("write:{}/**", text.trim_end_matches("/**").trim_end_matches('/')))
            })?,
            requires_sandbox,
            audit: AuditSettings {
                sink: read.one("audit.sink", raw.audit.sink, |text, _| match text.as_str() {
                    "" => Err("give \"syslog\" or a file".into()),
                    "syslog" => Ok(Sink::Syslog),
                    path => Ok(Sink::File(match path.strip_prefix("~/").zip(home) {
                        Some((rest, home)) => home.join(rest),
                        None => file.with_file_name("").join(path),
                    })),
                })?,
                is_required: read.one("audit.required", raw.audit.required, |is_on, _| Ok(is_on))?.unwrap_or(false),
            },
            lines: read.lines,
        })
    }

    /// A limit on paths or the network would mean nothing to a process outside the sandbox.
    pub(crate) fn confines_processes(&self) -> bool {
        let is_confining =
            |rule: &Rule| matches!(rule.capability, Capability::Read(_) | Capability::Write(_) | Capability::Net(_));
        self.requires_sandbox
            || self.ceiling.is_some()
            || self.workspaces.is_some()
            || self.rules.iter().any(is_confining)
    }

    pub fn check_folder(&self, folder: &Path) -> Result<(), String> {
        let is_listed = self.workspaces.as_ref().is_none_or(|scopes| scopes.iter().any(|scope| scope.encloses(folder)));
        self.require(is_listed, "workspaces", || format!("work in {}", folder.display()))
    }

    pub fn check_provider(&self, base_url: &Url) -> Result<(), String> {
        let place = Place::Below(base_url.clone());
        let is_listed =
            self.providers.as_ref().is_none_or(|places| places.iter().any(|listed| listed.includes(&place)));
        self.require(is_listed, "providers", || format!("the provider at {}", base_url.origin().ascii_serialization()))
    }

    pub fn check_model(&self, name: &str) -> Result<(), String> {
        let is_listed =
            self.models.as_ref().is_none_or(|globs| globs.iter().any(|glob| glob.compile_matcher().is_match(name)));
        self.require(is_listed, "models", || format!("the model {name}"))
    }

    pub fn check_plugin(&self, plugin: &PluginId) -> Result<(), String> {
        let key = plugin.digest.as_deref().unwrap_or("builtin");
        let is_listed = self.plugins.as_ref().is_none_or(|listed| listed.iter().any(|listed| listed == key));
        self.require(is_listed, "plugins", || format!("the plugin {} ({key})", plugin.name))
    }

    /// `reached_by` is the `run:` of its command, or the `net:` of its address.
    pub fn check_server(&self, name: &str, reached_by: &Capability) -> Result<(), String> {
        let is_it = |listed: &ListedServer| match listed {
            ListedServer::Named(listed) => listed == name,
            ListedServer::Within(listed) => listed.includes(reached_by),
        };
        let is_listed = self.servers.as_ref().is_none_or(|listed| listed.iter().any(is_it));
        self.require(is_listed, "mcp", || format!("the MCP server {name}"))
    }

    pub fn check_hook(&self, name: &str) -> Result<(), String> {
        self.require(!self.forbids_hooks, "hooks", || format!("the hook {name}"))
    }

    pub fn check_mode(&self, mode: Mode) -> Result<(), String> {
        let is_listed = mode == Mode::ReadOnly || self.modes.as_ref().is_none_or(|modes| modes.contains(&mode));
        self.require(is_listed, "approval", || format!("the approval mode `{mode}`"))
    }

    pub fn check_version(&self, version: &str) -> Result<(), String> {
        let is_recent =
            |least: &semver::Version| version.parse().is_ok_and(|version: semver::Version| version >= *least);
        self.require(self.min_version.as_ref().is_none_or(is_recent), "min_version", || format!("Reeve {version}"))
    }

    fn require(&self, holds: bool, key: &str, what: impl FnOnce() -> String) -> Result<(), String> {
        if holds {
            return Ok(());
        }
        let listed: Vec<&str> = self.lines.iter().filter(|line| line.0 == key).map(|line| line.1.as_str()).collect();
        let message = self.message.as_ref().map(|message| format!("\n{message}")).unwrap_or_default();
        Err(format!(
            "the policy {} does not permit {}; its `{key}` is {}{message}",
            self.file.display(),
            what(),
            listed.join(", ")
        ))
    }
}

fn plugin(text: &str) -> Result<String, String> {
    let digest = text.parse().ok().filter(|_| text.starts_with("sha256:")).map(|digest: Digest| digest.labelled());
    (text == "builtin")
        .then(|| text.into())
        .or(digest)
        .ok_or("give \"builtin\", or \"sha256:\" and 64 hexadecimal digits".into())
}
