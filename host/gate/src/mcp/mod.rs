//! MCP servers: whether one may be used, and the way to it.

mod call;
mod remote;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use reeve_config::{Secret, ServerLaunch, ServerPlace, server_prefix};
use reeve_policy::{Authority, Capability, Decision, Holder, PluginId, Request, Verdict};
use reeve_types::{Decider, Digest};
use tokio_util::sync::CancellationToken;

pub use self::call::ServerCall;
use self::remote::Token;
pub use self::remote::{RemoteReply, RemoteServer};
use crate::approval::agreed;
use crate::audit::Item;
use crate::subject::Subject;
use crate::{Actor, ErrorKind, Gate, Process, Program, Wire, lock};

/// One server's way through the gate. It holds no session open, and any session's calls may take it.
pub struct ServerGate {
    launch: Arc<ServerLaunch>,
    /// Of the session that started it.
    wire: Arc<Wire>,
    actor: Actor,
    /// The server's names for the tools that are offered under others.
    own_names: Mutex<HashMap<String, String>>,
    token: Token,
    /// Its program was kept from starting.
    is_refused: AtomicBool,
}

pub enum ServerLine {
    Process(Box<Process>),
    Remote(RemoteServer),
}

/// Why a server is not used.
pub struct Unused {
    pub reason: String,
    /// The user has turned its tools off themselves, and need not be told.
    pub is_chosen: bool,
}

impl ServerGate {
    pub fn new(launch: Arc<ServerLaunch>, wire: Arc<Wire>) -> Arc<Self> {
        let actor = Actor { name: format!("mcp:{}", launch.name), digest: Digest::of(&launch.shown) };
        let server = Self {
            launch,
            wire,
            actor,
            own_names: Mutex::default(),
            token: Token::default(),
            is_refused: false.into(),
        };
        server.share_secrets(&server.wire);
        Arc::new(server)
    }

    pub fn launch(&self) -> &ServerLaunch {
        &self.launch
    }

    /// Has a session keep this server's secrets out of all that it shows, stores and sends.
    pub fn share_secrets(&self, wire: &Wire) {
        let token: Option<Secret> = lock(&self.token.latest).clone();
        self.launch.secrets.iter().cloned().chain(token).for_each(|secret| wire.keyring.add(secret));
    }

    /// So that a limit which goes by the server's name for a tool holds too.
    pub fn learn_name(&self, offered: &str, own: &str) {
        if offered.strip_prefix(&server_prefix(&self.launch.name)) != Some(own) {
            lock(&self.own_names).insert(offered.into(), own.into());
        }
    }

    pub fn is_refused(&self) -> bool {
        self.is_refused.load(Ordering::Relaxed)
    }

    pub fn is_read_only(&self, tool: &str) -> bool {
        self.launch.is_read_only(tool, lock(&self.own_names).get(tool).map(String::as_str))
    }

    /// For an error.
    pub fn redact(&self, text: &str) -> String {
        self.wire.keyring.redact(text)
    }

    pub fn warn(&self, message: &str) {
        self.wire.auditor.warn(self.redact(message));
    }

    pub fn is_sandboxed(&self, authority: &Authority) -> bool {
        self.program().is_some_and(|program| program.is_sandboxed(authority))
    }

    /// Whether a call to the tool could go ahead, if only on the user's word.
    pub fn offers(&self, authority: &Authority, tool: &str) -> bool {
        self.subject(authority, tool, tool).decide(authority, &self.holder(tool)).verdict != Verdict::Deny
    }

    /// Whether it could have such a tool, whatever its tools turn out to be.
    pub fn may_offer(&self, authority: &Authority) -> bool {
        let (holder, prefix) = (self.holder(""), server_prefix(&self.launch.name));
        authority.refusal_of_all(&holder, &prefix).is_none()
            && (self.launch.has_read_only_tools() || authority.lets_some_act(&holder, &prefix))
    }

    /// Refuses a server that may not be used at all. A policy's refusal goes on record.
    pub fn admit(&self, authority: &Authority) -> Result<(), Unused> {
        let Some((refusal, is_chosen)) = self.refusal(authority) else { return Ok(()) };
        if !is_chosen {
            // The refusal stands whether or not it can be recorded.
            let _ = self.record("mcp", &refusal, "denied");
        }
        Err(Unused { reason: in_words(&refusal), is_chosen })
    }

    /// What [`ServerGate::admit`] would say, with nothing put on record.
    pub fn unused(&self, authority: &Authority) -> Option<Unused> {
        self.refusal(authority).map(|(refusal, is_chosen)| Unused { reason: in_words(&refusal), is_chosen })
    }

    /// Starts the program of a server that has been admitted, or prepares the requests to it.
    pub async fn open(self: &Arc<Self>, gate: &Arc<Gate>) -> Result<ServerLine, String> {
        let Some(program) = self.program() else {
            self.record("mcp", &agreed(), "allowed")?;
            return RemoteServer::new(self.clone(), gate.standing_authority()).map(ServerLine::Remote);
        };
        let started = gate.start_program(&program, Some(&self.launch.shown), None, CancellationToken::new()).await;
        let mut process = started
            .map_err(|error| {
                self.is_refused.store(error.kind == ErrorKind::Denied, Ordering::Relaxed);
                error.message
            })?
            .process;
        // Like a task, it runs beside the session's commands.
        process.detach();
        Ok(ServerLine::Process(process.into()))
    }

    /// For what the user asks of the server themselves. That needs no approval, and what is denied the tool is denied it.
    pub fn admit_own(&self, authority: &Authority, tool: &str, target: &str) -> Result<(), String> {
        let subject = Subject::Call { tool: tool.into() };
        let refusal =
            Some(subject.decide(authority, &self.holder(tool))).filter(|limit| limit.verdict == Verdict::Deny);
        let (decision, outcome) = refusal.clone().map_or((agreed(), "done"), |refusal| (refusal, "denied"));
        let (capability, target) = (subject.capability(authority), &self.target(target));
        self.wire.auditor.record(Item { actor: None, capability, target, decision: &decision }, outcome)?;
        refusal.map_or(Ok(()), |refusal| Err(in_words(&refusal)))
    }

    fn program(&self) -> Option<Program> {
        let ServerPlace::Program { argv, variables, capabilities, folder } = &self.launch.place else { return None };
        let (argv, variables, capabilities) = (argv.clone(), variables.clone(), capabilities.clone());
        Some(Program {
            name: self.actor.name.clone(),
            argv,
            variables,
            capabilities,
            folder: folder.clone(),
            files: Vec::new(),
        })
    }

    fn holder(&self, tool: &str) -> Holder {
        let plugin = PluginId { name: self.actor.name.clone(), digest: Some(self.launch.identity.labelled()) };
        let grant = reeve_policy::Grant::of([]);
        Holder { plugin, tool: tool.into(), needs: Vec::new(), chosen: Vec::new(), grant, is_loose: false }
    }

    /// Also says whether it is the user's own choice.
    fn refusal(&self, authority: &Authority) -> Option<(Decision, bool)> {
        let of_all = authority.refusal_of_all(&self.holder(""), &server_prefix(&self.launch.name));
        let is_chosen = of_all.as_ref().is_some_and(|refusal| refusal.by != Decider::Policy);
        let refusal = of_all.or_else(|| self.limit(authority).filter(|limit| limit.verdict == Verdict::Deny));
        refusal.map(|refusal| (refusal, is_chosen))
    }

    fn limit(&self, authority: &Authority) -> Option<Decision> {
        let reached_by = match &self.launch.place {
            ServerPlace::Program { argv, .. } => Capability::Run(argv.clone()),
            ServerPlace::Remote { url, .. } => Capability::request("POST", url),
        };
        authority.server_limit(&self.holder(""), &self.launch.name, &reached_by)
    }

    fn subject(&self, authority: &Authority, tool: &str, target: &str) -> Subject {
        let own = lock(&self.own_names).get(tool).map(|own| server_prefix(&self.launch.name) + own);
        let on_own = own.and_then(|own| authority.restriction(&self.holder(tool), Request::Tool(&own)));
        let limit = self.limit(authority).into_iter().chain(on_own).max_by_key(|limit| limit.verdict);
        let only_reads = self.is_read_only(tool);
        Subject::Server { tool: tool.into(), target: self.target(target), only_reads, limit }
    }

    fn target(&self, wanted: &str) -> String {
        self.redact(&format!("{}/{wanted}", self.actor.name))
    }

    fn record(&self, capability: &str, decision: &Decision, outcome: &str) -> Result<(), String> {
        let item =
            Item { actor: Some(&self.actor), capability: capability.into(), target: &self.launch.shown, decision };
        self.wire.auditor.record(item, outcome)
    }
}

/// For people, with any word from the administrator.
fn in_words(Decision { reason, source, remedy, by, .. }: &Decision) -> String {
    let source = source.iter().filter(|source| !reason.contains(*source)).map(|source| format!(" ({source})"));
    let message = remedy.iter().filter(|_| *by == Decider::Policy).map(|message| format!(". {message}"));
    [reason.clone()].into_iter().chain(source).chain(message).collect()
}
