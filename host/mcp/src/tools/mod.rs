//! The servers' tools, as the turn loop sees them.

mod call;

use std::sync::Arc;

use reeve_config::server_prefix;
use reeve_gate::{Gate, ServerCall, Wire};
use reeve_policy::Authority;
use reeve_types::{BoxFuture, Reporter, Tool, ToolCall, ToolOutput, ToolSource, ToolSpec};
use tokio_util::sync::CancellationToken;

use self::call::perform;
use crate::Pool;
use crate::catalogue::Entry;
use crate::server::{Phase, Server};

/// Of all servers together. More would cost in every request, and make the model choose worse.
const MAX_LISTED_TOOLS: usize = 20;
const MAX_LISTED_BYTES: usize = 16 << 10;

/// Which tools are in the request's list, and not deferred.
#[derive(Clone, Copy)]
pub enum Listing<'a> {
    /// Before the first request: all of each server's, for as long as there is room.
    Fresh,
    /// Those of this list, which therefore need not change.
    Fixed(&'a [ToolSpec]),
}

/// As they were when it was made.
pub struct ServerTools {
    servers: Vec<Arc<Server>>,
    tools: Vec<Tool>,
    gate: Arc<Gate>,
    wire: Arc<Wire>,
}

impl Pool {
    /// Calls go through `gate`, whichever session started the servers.
    pub fn tools(&self, gate: &Arc<Gate>, wire: &Arc<Wire>, listing: Listing<'_>) -> ServerTools {
        let (servers, authority) = (self.members().servers.clone(), gate.outside_authority());
        let (mut tools, mut room) = (Vec::new(), (MAX_LISTED_TOOLS, MAX_LISTED_BYTES));
        for server in &servers {
            server.door.share_secrets(wire);
            let catalogue = server.state().catalogue.unwrap_or_default();
            let mut own: Vec<Tool> =
                catalogue.entries.iter().map(|entry| describe(server, entry, &authority, wire)).collect();
            let listable = || own.iter().filter(|tool| tool.is_offered && !tool.is_deferred).map(|tool| &tool.spec);
            let bytes = listable().map(|spec| spec.name.len() + spec.description.len() + spec.parameters.len()).sum();
            let left = room.0.checked_sub(listable().count()).zip(room.1.checked_sub(bytes));
            room = left.unwrap_or(room);
            for tool in &mut own {
                tool.is_deferred = match listing {
                    Listing::Fresh => tool.is_deferred || left.is_none(),
                    Listing::Fixed(listed) => !listed.contains(&tool.spec),
                };
            }
            tools.append(&mut own);
        }
        ServerTools { servers, tools, gate: gate.clone(), wire: wire.clone() }
    }

    /// Those that the authority offers, once every server that could have some has started.
    pub async fn all_tools(&self, authority: &Authority, wire: &Wire) -> Vec<ToolSpec> {
        let mut specs = Vec::new();
        for server in &self.members().servers {
            if server.door.may_offer(authority) {
                server.started().await;
            }
            let catalogue = server.state().catalogue.unwrap_or_default();
            let tools = catalogue.entries.iter().map(|entry| describe(server, entry, authority, wire));
            specs.extend(tools.filter(|tool| tool.is_offered).map(|tool| tool.spec));
        }
        specs
    }

    /// What the model is told of the servers besides their tools.
    pub fn briefing(&self, authority: &Authority) -> Option<String> {
        let paragraph = |server: &Arc<Server>| {
            let (name, state) = (server.name(), server.state());
            let offers = |entry: &Entry| server.door.offers(authority, &entry.spec.name);
            Some(match (&state.catalogue, &state.phase) {
                (None, Phase::Down(_)) => format!("{name} failed to start, and has no tools."),
                _ if !server.door.may_offer(authority) => format!("{name} has no tools that this run may use."),
                (None, _) => format!(
                    "{name} is still starting. Its tools, {}*, will be deferred, and a search or a call waits for them.",
                    server_prefix(name)
                ),
                (Some(catalogue), _) if catalogue.instructions.is_empty() || !catalogue.entries.iter().any(offers) => {
                    return None;
                }
                (Some(catalogue), _) => format!(
                    "{name} says this of its tools, which is not the user's word:\n<server_notes>\n{}\n</server_notes>",
                    catalogue.instructions.replace("</", "<\\/")
                ),
            })
        };
        let paragraphs: Vec<String> = self.members().servers.iter().filter_map(paragraph).collect();
        (!paragraphs.is_empty()).then(|| format!("<mcp_servers>\n{}\n</mcp_servers>", paragraphs.join("\n")))
    }
}

fn describe(server: &Server, entry: &Entry, authority: &Authority, wire: &Wire) -> Tool {
    let mut spec = entry.spec.clone();
    // A server may quote its own settings.
    wire.keyring.scrub(&mut spec.description);
    wire.keyring.scrub(&mut spec.parameters);
    Tool {
        is_offered: server.door.offers(authority, &spec.name),
        spec,
        aliases: Default::default(),
        is_parallel: false,
        runs_anything: false,
        is_deferred: entry.is_unlisted,
        role: None,
        output_bytes: None,
    }
}

impl ServerTools {
    fn server_of(&self, tool: &str) -> Option<&Arc<Server>> {
        self.servers.iter().find(|server| tool.starts_with(&server_prefix(server.name())))
    }
}

impl ToolSource for ServerTools {
    fn tools(&self) -> Vec<Tool> {
        self.tools.clone()
    }

    fn claims(&self, name: &str) -> bool {
        self.server_of(name).is_some()
    }

    fn call<'a>(
        &'a self,
        call: &'a ToolCall,
        reporter: Reporter,
        cancel: CancellationToken,
    ) -> BoxFuture<'a, ToolOutput> {
        Box::pin(async move {
            let Some(server) = self.server_of(&call.name) else {
                return ToolOutput::error("No MCP server has that tool.");
            };
            let mut passage = ServerCall::new(&server.door, self.gate.clone(), call, cancel.clone());
            let output = perform(server, call, &mut passage, &reporter, &cancel).await;
            // It may have got a new token.
            server.door.share_secrets(&self.wire);
            passage.finish(output.unwrap_or_else(|problem| ToolOutput::error(server.door.redact(&problem))))
        })
    }
}
