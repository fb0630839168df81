//! One thing that a call wants, in the terms of each who must judge or hear of it.

use std::path::{Component, Path, PathBuf};

use reeve_broker::files::{LastLink, resolve};
use reeve_policy::{
    Access, Authority, Capability, Decision, Endpoint, Feature, Holder, Mode, Request, Script, Verdict,
};
use reeve_types::{Decider, text};

use crate::Enclosure;
use crate::process::command::{Placement, destroys_a_root};

/// How much of a path or a command a refusal quotes.
const QUOTED_CHARACTERS: usize = 200;

/// `spelled` is the path as the tool gave it. Where a link leads is not the model's to know unless
/// it may go there.
pub(crate) enum Subject {
    File {
        access: Access,
        place: PathBuf,
        spelled: String,
    },
    Enter {
        place: PathBuf,
        spelled: String,
    },
    Command {
        script: Script,
        text: String,
        placement: Placement,
        is_destructive: bool,
    },
    Connect {
        endpoint: Endpoint,
        can_act: bool,
    },
    /// `loose` is the same request with its path as a forgiving server reads it.
    Request {
        capability: Capability,
        loose: Capability,
        line: String,
    },
    Call {
        tool: String,
    },
    /// A call to an MCP server. `target` is what the server is asked for.
    Server {
        tool: String,
        target: String,
        only_reads: bool,
        /// What a rule says of the server's address.
        limit: Option<Decision>,
    },
    Other(Capability),
}

impl Subject {
    pub fn command(authority: &Authority, script: Script, text: String, workdir: &Path, placement: Placement) -> Self {
        let is_destructive = script.is_beyond_bounds() || destroys_a_root(authority, &script, workdir);
        Self::Command { is_destructive, script, text, placement }
    }

    pub fn request(&self) -> Request<'_> {
        match self {
            Self::File { access, place, .. } => Request::File(*access, place),
            Self::Enter { place, .. } => Request::Enter(place),
            Self::Command { script, placement: Placement::Unsandboxed, .. } => Request::Unsandboxed(script),
            Self::Command { script, placement, .. } => Request::Command { script, can_act: placement.can_act() },
            Self::Connect { endpoint, can_act } => Request::Connect { endpoint, can_act: *can_act },
            Self::Call { tool } | Self::Server { tool, .. } => Request::Tool(tool),
            Self::Request { capability, .. } | Self::Other(capability) => Request::Other(capability),
        }
    }

    pub fn is_destructive(&self) -> bool {
        matches!(self, Self::Command { is_destructive: true, .. })
    }

    pub fn decide(&self, authority: &Authority, holder: &Holder) -> Decision {
        let is_unconfined = matches!(self, Self::Command { placement: Placement::External | Placement::Harmless, .. });
        let refusal = is_unconfined.then(|| authority.require_sandbox()).flatten();
        let decision = refusal.unwrap_or_else(|| match self {
            Self::Server { tool, only_reads, .. } => authority.decide_server_call(holder, tool, *only_reads),
            _ => authority.decide(holder, self.request()),
        });
        let stricter = match self {
            _ if decision.verdict == Verdict::Deny => None,
            Self::Command { script, .. } if script.is_beyond_bounds() => Some(Decision::new(
                Verdict::Ask,
                Decider::Protection,
                "it is too intricate to show that it deletes no whole workspace, home folder or system",
            )),
            _ if self.is_destructive() => Some(Decision::new(
                Verdict::Ask,
                Decider::Protection,
                "it may delete a whole workspace, home folder or system",
            )),
            // A rule against `.env` holds although `.env` is a link to another name.
            Self::File { access, place, spelled } => by_name(authority, holder, *access, place, spelled),
            Self::Enter { place, spelled } => by_name(authority, holder, Access::Read, place, spelled),
            Self::Request { loose, .. } => authority.restriction(holder, Request::Other(loose)),
            Self::Server { limit, .. } => limit.clone(),
            _ => None,
        };
        stricter.filter(|stricter| stricter.verdict >= decision.verdict).unwrap_or(decision)
    }

    /// What follows "Not allowed to".
    pub fn action(&self) -> String {
        let quoted = |text| text::one_line(text, QUOTED_CHARACTERS);
        match self {
            Self::File { access, spelled, .. } => format!("{} {}", access.as_str(), quoted(spelled)),
            Self::Enter { spelled, .. } => format!("read {}", quoted(spelled)),
            Self::Command { text, placement: Placement::Unsandboxed, .. } => {
                format!("run {} without a sandbox", quoted(text))
            }
            Self::Command { text, .. } => format!("run {}", quoted(text)),
            Self::Connect { endpoint, .. } => format!("connect to {endpoint}"),
            Self::Request { line, .. } => format!("send {}", quoted(line)),
            Self::Other(Capability::Use(Feature::State)) => "use the plugin's own data".into(),
            Self::Other(Capability::Use(Feature::MemoryRead)) => "read memory".into(),
            Self::Other(Capability::Use(Feature::MemoryWrite)) => "change memory".into(),
            Self::Other(Capability::Use(Feature::Messages)) => "message another session".into(),
            Self::Call { .. } | Self::Server { .. } | Self::Other(_) => "use this tool".into(),
        }
    }

    pub fn capability(&self, authority: &Authority) -> String {
        match self {
            Self::File { access, place, .. } => format!("{}:{}", access.as_str(), authority.display(place)),
            Self::Enter { place, .. } => format!("read:{}", authority.display(place)),
            Self::Command { text, placement, .. } => {
                let kind = if *placement == Placement::Unsandboxed { "unsandboxed" } else { "run" };
                format!("{kind}:{}", text::one_line(text, QUOTED_CHARACTERS))
            }
            Self::Connect { endpoint, .. } => endpoint.capability().to_string(),
            Self::Call { tool } | Self::Server { tool, .. } => format!("tool:{tool}"),
            Self::Request { capability, .. } | Self::Other(capability) => capability.to_string(),
        }
    }

    pub fn target(&self) -> String {
        match self {
            Self::File { place, .. } | Self::Enter { place, .. } => place.to_string_lossy().into(),
            Self::Command { text, .. } | Self::Request { line: text, .. } | Self::Call { tool: text } => text.clone(),
            Self::Server { target, .. } => target.clone(),
            Self::Connect { endpoint, .. } => endpoint.to_string(),
            Self::Other(capability) => capability.to_string(),
        }
    }
}

fn by_name(authority: &Authority, holder: &Holder, access: Access, place: &Path, spelled: &str) -> Option<Decision> {
    let mut named = PathBuf::new();
    for part in authority.workspace().join(spelled).components() {
        if part == Component::ParentDir {
            named.pop();
        } else {
            named.push(part);
        }
    }
    (named != place).then(|| {
        authority.protection(access, &named).or_else(|| authority.restriction(holder, Request::File(access, &named)))
    })?
}

/// What the gate would say to the effect that `capability` spells out. Nothing is done or asked.
pub fn judge(
    authority: &Authority,
    holder: &Holder,
    enclosure: &Enclosure,
    capability: &str,
) -> Result<Decision, String> {
    let workspace = authority.workspace();
    let file = |access, spelled: &str| {
        let place = resolve(workspace, &crate::pass::from_home(spelled), LastLink::Follow)
            .map_err(|error| format!("{spelled}: {error}"))?;
        Ok::<_, String>(Subject::File { access, place, spelled: spelled.into() })
    };
    let subject = match capability.split_once(':').filter(|(_, rest)| !rest.trim().is_empty()) {
        Some(("read", path)) => file(Access::Read, path)?,
        Some(("write", path)) => file(Access::Write, path)?,
        Some((kind @ ("run" | "unsandboxed"), text)) => {
            let script = Script::parse(text);
            let placement = Placement::of(authority, holder, &script, enclosure, kind == "unsandboxed");
            Subject::command(authority, script, text.into(), workspace, placement)
        }
        // A whole origin is what a command connects to.
        Some(("net", origin)) if let Some(endpoint) = endpoint(origin) => {
            Subject::Connect { endpoint, can_act: authority.mode != Mode::ReadOnly }
        }
        Some(("tool", tool)) if tool.starts_with(reeve_config::SERVER_TOOL_PREFIX) => {
            Subject::Server { tool: tool.into(), target: tool.into(), only_reads: false, limit: None }
        }
        Some(("tool", tool)) => Subject::Call { tool: tool.into() },
        _ => Subject::Other(capability.parse::<Capability>().map_err(|error| error.to_string())?),
    };
    let decision = subject.decide(authority, holder);
    // A glob is allowed only if no rule may bear on any part of it.
    let glob = capability
        .parse()
        .ok()
        .filter(|glob| capability.contains('*') && matches!(glob, Capability::Read(_) | Capability::Write(_)));
    let in_part = glob
        .and_then(|glob| authority.restriction(holder, Request::Other(&glob)))
        .filter(|rule| rule.verdict > decision.verdict);
    Ok(in_part
        .map_or(decision, |rule| Decision { reason: format!("{}, which may be part of it", rule.reason), ..rule }))
}

fn endpoint(origin: &str) -> Option<Endpoint> {
    Endpoint::of(&url::Url::parse(origin).ok().filter(|url| url.path() == "/" && url.scheme().starts_with("http"))?)
}
