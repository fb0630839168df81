//! Looking after MCP servers.

use std::sync::{Arc, Mutex};

use reeve_config::{Config, Permissions};
pub use reeve_config::{McpServer, ServerDraft};
use reeve_gate::{Auditor, ServerGate, Unused, Wire, lock, wait};
use reeve_mcp::Pool;
pub use reeve_mcp::{Condition, Filled, PromptStatus, ServerStatus, ToolStatus};
use reeve_package::Plugin;
use reeve_policy::{Authority, Mode};
use reeve_store::Store;
use serde::Serialize;

use super::Plugins;
use crate::plugins::check_admitted;
use crate::{Engine, Error, Options, Session, sessions};

#[derive(Serialize)]
pub struct ListedServer {
    pub name: String,
    /// `enabled`, `disabled`, `invalid`, `refused` by a policy or a rule, or `suggested` by a plugin and not trusted.
    pub status: &'static str,
    /// Where it is written, or the plugin that suggests it.
    pub source: String,
    pub reason: Option<String>,
    /// As written, with any secret masked.
    pub settings: serde_json::Value,
}

/// Those that are configured, then those that plugins suggest under other names. Nothing is started.
pub fn list_servers(config: &Config) -> Result<Vec<ListedServer>, Error> {
    let authority = config.authority(&Permissions::default())?;
    // Nothing is put on record, so it needs no store.
    let wire = Wire::new(config, Auditor::new(config, Err(String::new()), None), "none", None);
    let listed = |McpServer { name, source, is_enabled, settings, launch }| {
        let (status, reason) = match launch.map(|launch| ServerGate::new(launch, wire.clone()).unused(&authority)) {
            _ if !is_enabled => ("disabled", None),
            Err(problem) => ("invalid", Some(problem)),
            Ok(Some(Unused { reason, is_chosen })) => {
                (if is_chosen { "disabled" } else { "refused" }, Some(wire.keyring.redact(&reason)))
            }
            Ok(None) => ("enabled", None),
        };
        ListedServer { name, status, source, reason, settings }
    };
    let mut all: Vec<ListedServer> = config.mcp_servers().into_iter().map(listed).collect();
    let mut suggested: Vec<ServerDraft> = Plugins::new(config).readable()?.iter().flat_map(suggestions).collect();
    suggested.retain(|draft| all.iter().all(|server| server.name != draft.name));
    all.extend(suggested.into_iter().map(|draft| ListedServer {
        settings: draft.shown(),
        name: draft.name,
        status: "suggested",
        source: draft.source,
        reason: None,
    }));
    Ok(all)
}

fn suggestions(Plugin { manifest, .. }: &Plugin) -> Vec<ServerDraft> {
    let draft = |(name, server): (&String, _)| {
        ServerDraft::from_json(name, &manifest.name, &serde_json::to_value(server).unwrap_or_default(), &mut Vec::new())
    };
    manifest.mcp_servers.iter().map(draft).collect()
}

pub fn suggested_server(config: &Config, plugin: &str, name: &str) -> Result<ServerDraft, Error> {
    let plugin = Plugins::new(config).find(plugin)?;
    check_admitted(config, &plugin.id()).map_err(Error::Forbidden)?;
    let all = suggestions(&plugin);
    all.iter().find(|draft| draft.name == name).cloned().ok_or_else(|| {
        let names: Vec<&str> = all.iter().map(|draft| &*draft.name).collect();
        let others = if names.is_empty() { "none".into() } else { names.join(", ") };
        Error::Setup(format!("{} suggests no MCP server named {name}; it suggests {others}", plugin.manifest.name))
    })
}

/// Starts those that are named, or else all, and ends them again.
pub fn try_servers(config: Config, names: &[String]) -> Result<Vec<ServerStatus>, Error> {
    let mut servers = config.mcp_servers();
    if let Some(name) = names.iter().find(|name| servers.iter().all(|server| server.name != **name)) {
        return Err(no_such_server(name));
    }
    servers.retain(|server| names.is_empty() || names.contains(&server.name));
    let engine = Engine::open(config, Options { ephemeral: true, ..Options::default() })?;
    let wire = engine.providers(None).wire;
    let gate = engine.briefer(Arc::new(Store::scratch_log(sessions::new_id())?), &wire, None)?.gate.clone();
    // Which tools a chat would be offered.
    let authority = Authority { mode: Mode::Ask, ..(*gate.standing_authority()).clone() };
    let trial = async {
        let pool = Pool::default();
        pool.fill(servers, &gate, &wire);
        pool.started(None).await;
        let status = pool.status(&authority).await;
        pool.close().await;
        Ok(status)
    };
    wait(trial).map_err(Error::Setup)
}

pub fn no_such_server(name: &str) -> Error {
    Error::Setup(format!("there is no MCP server named {name}; `reeve mcp list` shows them"))
}

/// A session's servers, for a front end. They do not keep it open.
pub struct ServerControls {
    pool: Arc<Pool>,
    authority: Arc<Authority>,
    prompt_source: Arc<Mutex<Option<String>>>,
}

#[doc(hidden)]
impl Session {
    pub fn server_controls(&self) -> ServerControls {
        let (pool, prompt_source) = (self.servers.pool.clone(), self.servers.prompt_source());
        ServerControls { pool, authority: self.briefer.gate.standing_authority(), prompt_source }
    }
}

impl ServerControls {
    /// Until the one of that name, or else each, is ready or has failed.
    pub async fn started(&self, name: Option<&str>) {
        self.pool.started(name).await;
    }

    pub async fn status(&self) -> Vec<ServerStatus> {
        self.pool.status(&self.authority).await
    }

    /// From its next turn, the session counts as having read outside content.
    pub async fn prompt(&self, server: &str, name: &str, words: &[String]) -> Result<Filled, String> {
        let filled = self.pool.prompt(&self.authority, server, name, words).await?;
        *lock(&self.prompt_source) = Some(format!("mcp:{server}"));
        Ok(filled)
    }
}
