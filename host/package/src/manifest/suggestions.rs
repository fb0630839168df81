//! The MCP servers and hook commands that a plugin suggests, which are programs outside WebAssembly.

use std::collections::BTreeMap;

use reeve_policy::Capability;
use serde::{Deserialize, Serialize};

use super::{Manifest, check_name};

/// More than these are more than anybody reads before trusting them.
const MAX_SUGGESTIONS: usize = 20;

/// It has a command or a URL.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SuggestedServer {
    pub description: String,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// With these it runs in the sandbox.
    pub capabilities: Option<Vec<String>>,
}

impl Manifest {
    pub fn suggests(&self) -> bool {
        !self.mcp_servers.is_empty() || !self.hook_commands.is_empty()
    }

    /// Those that are new (`+`), changed (`~`) or gone (`-`).
    pub fn suggestions_since(&self, before: &Self) -> Vec<(char, String)> {
        let servers = differences("MCP server", &self.mcp_servers, &before.mcp_servers);
        [servers, differences("hook command", &self.hook_commands, &before.hook_commands)].concat()
    }

    pub(super) fn check_suggestions(&self) -> Result<(), String> {
        if self.mcp_servers.len() + self.hook_commands.len() > MAX_SUGGESTIONS {
            return Err(format!("it may suggest {MAX_SUGGESTIONS} MCP servers and hook commands"));
        }
        for (name, server) in &self.mcp_servers {
            check_name(name)?;
            server.check().map_err(|problem| format!("mcp_servers.{name}: {problem}"))?;
        }
        for (name, hook) in &self.hook_commands {
            check_name(name)?;
            if self.hooks.iter().any(|other| other.name == *name) {
                return Err(format!("it has two hooks named `{name}`"));
            }
            let checked = hook.check().and_then(|()| check_sandbox(hook.capabilities.as_deref()));
            checked.map_err(|problem| format!("hook_commands.{name}: {problem}"))?;
        }
        Ok(())
    }
}

impl SuggestedServer {
    fn check(&self) -> Result<(), String> {
        let is_for_a_program = !self.args.is_empty() || !self.env.is_empty() || self.capabilities.is_some();
        let problem = match (&self.command, &self.url) {
            (Some(command), None) if command.is_empty() => "its `command` is empty",
            (Some(_), None) if !self.headers.is_empty() => "`headers` go only with a `url`",
            (Some(_), None) => return check_sandbox(self.capabilities.as_deref()),
            (None, Some(_)) if is_for_a_program => "`args`, `env` and `capabilities` go only with a `command`",
            (None, Some(url)) if url.starts_with("https://") || url.starts_with("http://") => return Ok(()),
            (None, Some(_)) => "its `url` must begin with https:// or http://",
            _ => "it must have either a `command` or a `url`",
        };
        Err(problem.into())
    }
}

fn check_sandbox(capabilities: Option<&[String]>) -> Result<(), String> {
    capabilities.unwrap_or_default().iter().try_for_each(|text| Capability::parse_for_program(text, None).map(drop))
}

fn differences<T: PartialEq>(kind: &str, new: &BTreeMap<String, T>, old: &BTreeMap<String, T>) -> Vec<(char, String)> {
    let mark = |name: &String| match (new.get(name), old.get(name)) {
        (Some(_), None) => Some('+'),
        (None, _) => Some('-'),
        (now, before) => (now != before).then_some('~'),
    };
    let names = new.keys().chain(old.keys().filter(|name| !new.contains_key(*name)));
    names.filter_map(|name| Some((mark(name)?, format!("the suggested {kind} {name}")))).collect()
}
