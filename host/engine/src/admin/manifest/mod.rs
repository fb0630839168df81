//! What the next request carries, part by part.

mod parts;
mod request;

use std::sync::Arc;

use reeve_config::{Config, Wanted};
use reeve_gate::{Keyring, wait};
use reeve_mcp::{Listing, Pool};
use reeve_store::Store;
use reeve_types::{Effort, Entry, Event, Profile, Section, Segment, Thinking, ToolSource};
use serde::Serialize;

pub use self::parts::Part;
use self::request::Piece;
use crate::conversation::Conversation;
use crate::model::providers::Providers;
use crate::plugins::Roster;
use crate::skills::{self, Guidance};
use crate::toolbox::{Toolbox, plugin_tools};
use crate::{Emit, Engine, Error, Session, agents, memory, sessions};

#[derive(Serialize)]
pub struct Manifest {
    /// `None` if only a server could say which.
    pub model: Option<Model>,
    /// Those that every request has.
    pub parts: Vec<Part>,
    /// Their sum.
    pub resident: Part,
    /// What has come since, by its kind.
    pub conversation: Vec<Part>,
    /// Of all the parts. A provider's own framing comes on top.
    pub bytes: usize,
    /// Of the next request: the provider's last count, and an estimate of the rest.
    pub tokens: u64,
    pub window: Option<u64>,
    /// From this many tokens, the conversation is compacted.
    pub threshold: Option<u64>,
    /// The text itself, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub request: Vec<Piece>,
}

/// The settings that go into a request.
#[derive(Serialize)]
pub struct Model {
    pub name: String,
    /// What the provider calls it.
    id: String,
    /// The plugin that speaks its protocol.
    plugin: String,
    max_output_tokens: Option<u32>,
    reasoning_effort: Option<Effort>,
    thinking: Thinking,
    parallel_calls: Option<bool>,
    service_tier: Option<String>,
    stream: bool,
    options: serde_json::Value,
}

impl Model {
    fn of(profile: &Profile, keyring: &Keyring) -> Self {
        Self {
            name: profile.name.clone(),
            id: profile.id.clone(),
            plugin: profile.plugin.clone(),
            max_output_tokens: profile.max_output_tokens,
            reasoning_effort: profile.reasoning_effort,
            thinking: profile.thinking,
            parallel_calls: profile.parallel_calls,
            service_tier: profile.service_tier.clone(),
            stream: profile.stream,
            options: keyring.redact(&profile.options).parse().unwrap_or_default(),
        }
    }
}

impl Manifest {
    fn of(
        conversation: &Conversation,
        model: Option<&Profile>,
        roster: &Roster,
        keys: &Keyring,
        config: &Config,
    ) -> Self {
        let (request, window) = (request::pieces(conversation, model), model.and_then(|model| model.context_window));
        let (parts, since) = (parts::resident(conversation, roster), parts::since(conversation, model));
        Self {
            model: model.map(|model| Model::of(model, keys)),
            resident: Part::total(&parts),
            bytes: parts.iter().chain(&since).map(|part| part.bytes).sum(),
            parts,
            conversation: since,
            tokens: conversation.size(),
            window,
            threshold: window.map(|window| config.context().compact_at.of(window)),
            request,
        }
    }
}

fn beginning_with(segment: Segment) -> Conversation {
    let mut conversation = Conversation::default();
    conversation.apply(0, Entry::Segment(segment));
    conversation
}

#[doc(hidden)]
impl Session {
    pub fn manifest(&mut self, on_event: impl Fn(Event) + Send + Sync) -> Result<Manifest, Error> {
        self.take_up_plugins()?;
        self.refresh_memory();
        let first = self.conversation.is_new().then(|| beginning_with(self.fresh_segment(&on_event)));
        let (conversation, model) = (first.as_ref().unwrap_or(&self.conversation), Some(self.models.chosen()));
        Ok(Manifest::of(conversation, model, &self.roster, &self.wire.keyring, &self.engine.config))
    }
}

/// Of a stored session, or else of one that began now. It needs no model that can be reached.
pub fn manifest(
    engine: &Engine,
    session: Option<&crate::SessionSummary>,
    on_event: impl Fn(Event) + Send + Sync,
) -> Result<Manifest, Error> {
    let (config, providers) = (engine.config(), engine.providers(None));
    let profile = match config.wanted(session.map(|session| &*session.model))? {
        Some(Wanted::Model(name)) => Some(config.profile(&name)?),
        _ => None,
    };
    let mut conversation = Conversation::default();
    match session {
        Some(session) => engine.reader(&session.id).replay(|stamp, entry| conversation.apply(stamp.seq, entry))?,
        None => conversation = beginning_with(first_segment(engine, &providers, profile.as_ref(), &on_event)?),
    }
    Ok(Manifest::of(&conversation, profile.as_ref(), &providers.roster, &providers.wire.keyring, config))
}

/// As [`Session::fresh_segment`]. MCP servers are started to list their tools, and ended again.
fn first_segment(
    engine: &Engine,
    Providers { config, roster, wire, .. }: &Providers<'_>,
    model: Option<&Profile>,
    emit: Emit<'_>,
) -> Result<Segment, Error> {
    let mut briefer = engine.briefer(Arc::new(Store::scratch_log(sessions::new_id())?), wire, None)?;
    let gate = briefer.gate.clone();
    briefer.guidance = Guidance::take_up(config, skills::steering(roster), &gate);
    let index = memory::first_index(roster, &gate, model.and_then(|model| model.context_window));
    let with_servers = async {
        let pool = Pool::default();
        pool.fill(config.mcp_servers(), &gate, wire);
        pool.started(None).await;
        let mut sources = plugin_tools(&roster.components, &gate);
        sources.push(Arc::new(pool.tools(&gate, wire, Listing::Fresh)) as Arc<dyn ToolSource>);
        let edit_tool = model.and_then(|model| model.edit_tool.as_deref());
        let toolbox = Toolbox::new(sources, &gate, &config.tools().deferred, edit_tool);
        let mut segment = briefer.segment(&toolbox, emit);
        let servers = pool.briefing(&gate.outside_authority()).map(|text| Section::new("mcp_servers", text));
        segment.context.extend([index, servers, agents::roles(config, &toolbox)].into_iter().flatten());
        pool.close().await;
        Ok(segment)
    };
    let mut segment = wait(with_servers).map_err(Error::Setup)?;
    segment.system.iter_mut().chain(&mut segment.context).for_each(|section| _ = wire.keyring.scrub(&mut section.text));
    gate.take_warnings().into_iter().for_each(|message| emit(Event::warning(message)));
    Ok(segment)
}
