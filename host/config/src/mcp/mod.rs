//! `[mcp]`, and the servers that `--mcp-config` and a front end add.

mod check;
mod draft;
mod launch;
mod names;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use toml::{Table, Value};

pub use self::draft::ServerDraft;
pub use self::launch::{ServerLaunch, ServerPlace};
pub use self::names::{SERVER_TOOL_PREFIX, server_prefix, server_tool_name};
use crate::layers::{is_amendment, merge};
use crate::model::settings::{Argv, Span};
use crate::secrets::masked;
use crate::{Config, ConfigError, Overrides, files};

/// A local server is ready within this, and a slower one must not hold up the first request.
const WAIT: Duration = Duration::from_secs(1);
/// Each is a process or a connection.
const MAX_SERVERS: usize = 64;
/// These go to the server, and so are never added to one that a workspace has chosen.
const CREDENTIALS: [&str; 3] = ["env", "headers", "token_command"];

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table of wait and servers")]
pub struct McpSettings {
    wait: Option<Pause>,
    /// Here for their shape to be checked. They are read layer by layer.
    servers: BTreeMap<String, ServerSettings>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table with the server's command or url")]
struct ServerSettings {
    enabled: Option<bool>,
    command: Option<String>,
    args: Vec<String>,
    cwd: Option<String>,
    env: BTreeMap<String, String>,
    capabilities: Option<Vec<String>>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
    token_command: Option<Argv>,
    read_only: Vec<String>,
    start_timeout: Option<Span>,
    timeout: Option<Span>,
}

/// A span that may be nothing.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Pause(Duration);

impl TryFrom<Value> for Pause {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let written = value.as_str().map_or_else(|| value.to_string(), String::from);
        if matches!(&*written, "0" | "0.0" | "0s" | "0ms") {
            return Ok(Self(Duration::ZERO));
        }
        Span::try_from(value).map(|span| Self(span.0))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Author {
    /// In a file that holds in every workspace.
    User,
    /// The user too, by a flag or a variable.
    ThisRun,
    Workspace,
    /// An editor or an embedder, whose words are taken as they are.
    FrontEnd,
}

pub struct McpServer {
    pub name: String,
    /// Where it is written.
    pub source: String,
    pub is_enabled: bool,
    /// As written, with any secret masked.
    pub settings: serde_json::Value,
    /// An error names the cause and the fix.
    pub launch: Result<Arc<ServerLaunch>, String>,
}

/// The servers of `--mcp-config`, in order.
pub(crate) fn read_files(
    overrides: &Overrides,
    files_with_keys: &mut Vec<PathBuf>,
    warnings: &mut Vec<String>,
) -> Result<Vec<ServerDraft>, ConfigError> {
    let mut all = Vec::new();
    for file in &overrides.mcp_configs {
        let drafts = ServerDraft::read(file, warnings)?;
        files_with_keys.extend(drafts.iter().any(|draft| draft.secret_key().is_some()).then(|| file.clone()));
        all.extend(drafts);
    }
    Ok(all)
}

#[doc(hidden)]
impl Config {
    /// How long after the servers were started the first request goes without them.
    pub fn mcp_wait(&self) -> Duration {
        self.settings.mcp.wait.as_ref().map_or(WAIT, |pause| pause.0)
    }

    /// By name. A file's entry replaces an earlier one whole, while a variable or a flag, which gives one key, amends it.
    pub fn mcp_servers(&self) -> Vec<McpServer> {
        if self.settings.mcp.servers.is_empty()
            && self.listed_servers.is_empty()
            && self.overrides.mcp_servers.is_empty()
        {
            return Vec::new();
        }
        let drafts = |amendments: bool| {
            let layers = self.layers.iter().filter(move |(source, _)| is_amendment(source) == amendments);
            layers.flat_map(|(source, layer)| {
                let servers = layer.get("mcp").and_then(|mcp| mcp.get("servers")?.as_table()).into_iter().flatten();
                servers.map(move |(name, entry)| ServerDraft::new(name, source, entry.as_table().cloned()))
            })
        };
        let mut all = BTreeMap::new();
        let workspaces = self.trust.map(|_| self.workspace.config_file().display().to_string());
        for draft in drafts(false) {
            let author = if Some(&draft.source) == workspaces.as_ref() { Author::Workspace } else { Author::User };
            all.insert(draft.name.clone(), (draft, author));
        }
        all.extend(self.listed_servers.iter().map(|draft| (draft.name.clone(), (draft.clone(), Author::ThisRun))));
        for (name, entry) in &self.overrides.mcp_servers {
            let draft = ServerDraft::from_json(name, "the front end", entry, &mut Vec::new());
            all.insert(draft.name.clone(), (draft, Author::FrontEnd));
        }
        for amendment in drafts(true) {
            let has_credentials = CREDENTIALS.iter().any(|key| amendment.table.contains_key(*key));
            match all.get_mut(&amendment.name) {
                Some((draft, Author::Workspace)) if has_credentials => {
                    let keys = CREDENTIALS.join(", ");
                    draft.problem = Some(format!("no flag or variable can add {keys} to a workspace's server"));
                }
                Some((draft, _)) => merge(&mut draft.table, amendment.table),
                None => drop(all.insert(amendment.name.clone(), (amendment, Author::ThisRun))),
            }
        }
        let server = |(index, (draft, author)): (usize, (ServerDraft, Author))| McpServer {
            is_enabled: draft.table.get("enabled").and_then(Value::as_bool) != Some(false),
            settings: draft.shown(),
            launch: match index {
                ..MAX_SERVERS => self.launch(&draft, author).map(Arc::new),
                _ => Err(format!("there may be at most {MAX_SERVERS} servers")),
            },
            name: draft.name,
            source: draft.source,
        };
        all.into_values().enumerate().map(server).collect()
    }

    /// What the last `reeve mcp reload` left in the home. A session that finds it changed starts its servers anew.
    pub fn mcp_reload_mark(&self) -> Option<String> {
        files::read_if_present(&self.mcp_reload_file()).ok().flatten()
    }

    pub fn request_mcp_reload(&self) -> Result<(), ConfigError> {
        self.home.create();
        let (file, mark) = (self.mcp_reload_file(), jiff::Timestamp::now().to_string());
        files::replace(&file, mark.as_bytes(), None).map_err(|error| files::unwritable(&file, &error))
    }

    fn mcp_reload_file(&self) -> PathBuf {
        self.home.root().join("mcp-reload")
    }
}

/// `path` is where the table is in the configuration.
fn without_secrets(path: &[&str], table: &Table) -> Table {
    let entry = |(key, value): (&String, &Value)| {
        let path = [path, &[key.as_str()]].concat();
        match value {
            Value::Table(inner) => (key.clone(), without_secrets(&path, inner).into()),
            leaf => (key.clone(), masked(&path, leaf)),
        }
    };
    table.iter().map(entry).collect()
}
