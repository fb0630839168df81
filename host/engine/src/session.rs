//! One conversation, open for work.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use reeve_config::Config;
use reeve_gate::{History, Verifier, Wire, lock};
use reeve_store::{Log, SessionSummary};
use reeve_types::{Entry, Failure, FailureKind, SessionId, text};
use tracing::Instrument;

use crate::admin::Totals;
use crate::agents::Delegation;
use crate::briefing::Briefer;
use crate::context::Unfinished;
use crate::conversation::Conversation;
use crate::engine::Shared;
use crate::hooks::{Hooks, Lifecycle};
use crate::mcp::Servers;
use crate::memory::Recollection;
use crate::model::Models;
use crate::model::providers::Providers;
use crate::picture::{self, Picture};
use crate::plugins::Roster;
use crate::rulebook::Rulebook;
use crate::sessions::TITLE_CHARACTERS;
use crate::skills::{self, Guidance};
use crate::toolbox::{Toolbox, plugin_tools};
use crate::{Error, Turn, Undone, Verify, logging, own_tools};

/// All of it goes with every request.
const MAX_CONTEXT_BYTES: usize = 256 << 10;

/// A conversation that no other process can add to while this lives.
pub struct Session {
    pub(crate) log: Arc<Log>,
    pub(crate) wire: Arc<Wire>,
    pub(crate) engine: Arc<Shared>,
    pub(crate) roster: Arc<Roster>,
    /// What names the models, if that is no longer the engine's configuration.
    pub(crate) model_config: Option<Arc<Config>>,
    pub(crate) delegation: Option<Delegation>,
    pub(crate) opened: jiff::Timestamp,
    /// For a session that is not stored yet.
    pub(crate) title: Option<String>,
    pub(crate) totals: Arc<Mutex<Totals>>,
    /// What the user has been told of the plugins and of files.
    pub(crate) warned: Mutex<HashSet<String>>,
    /// What a new session starts from.
    pub(crate) source: Option<SessionSummary>,
    /// What a refusal in this turn has shown of the window.
    pub(crate) supposed_window: Option<u64>,
    /// Until the model has been told.
    pub(crate) unfinished: Option<Unfinished>,
    /// It was in another workspace until now.
    pub(crate) is_moving: bool,
    pub(crate) briefer: Briefer,
    pub(crate) conversation: Conversation,
    pub(crate) toolbox: Arc<Toolbox>,
    pub(crate) rulebook: Arc<Rulebook>,
    pub(crate) hooks: Arc<Hooks>,
    pub(crate) lifecycle: Lifecycle,
    pub(crate) servers: Servers,
    pub(crate) models: Models,
    pub(crate) memory: Recollection,
}

impl Drop for Session {
    fn drop(&mut self) {
        self.briefer.gate.stop_tasks(None);
    }
}

impl Session {
    pub(crate) fn open(
        engine: Arc<Shared>,
        log: Arc<Log>,
        briefer: Briefer,
        models: Models,
        Providers { roster, wire, .. }: Providers<'_>,
    ) -> Result<Self, Error> {
        let mut conversation = Conversation::default();
        let (mut history, mut totals) = (History::default(), Totals::default());
        log.replay(|stamp, entry| {
            history.note(stamp, &entry);
            totals.note(&entry);
            briefer.gate.note_entry(&entry);
            match &entry {
                Entry::ToolResult { seen, .. } => briefer.gate.remember(seen),
                Entry::Agenda(agenda) => briefer.gate.change_agenda(|own| own.clone_from(agenda)),
                Entry::TurnStart { .. } => totals.last_turn = stamp.seq,
                _ => {}
            }
            conversation.apply(stamp.seq, entry);
        })?;
        briefer.gate.recover(&history);
        let unfinished = Unfinished::of(&conversation, &history, briefer.gate.workspace());
        unfinished.iter().for_each(|recap| wire.auditor.warn(recap.for_user(log.id())));
        totals.follow(&conversation);
        Ok(Self {
            log,
            wire,
            engine,
            roster,
            model_config: None,
            delegation: None,
            opened: jiff::Timestamp::now(),
            title: None,
            totals: Arc::new(totals.into()),
            warned: Mutex::default(),
            source: None,
            supposed_window: None,
            unfinished,
            is_moving: false,
            briefer,
            conversation,
            toolbox: Arc::default(),
            rulebook: Arc::default(),
            hooks: Arc::default(),
            lifecycle: Lifecycle::default(),
            servers: Servers::default(),
            models,
            memory: Recollection::default(),
        })
    }

    /// The id to resume it by.
    pub fn id(&self) -> &SessionId {
        self.log.id()
    }

    /// The model that the next turn begins with, as `PROVIDER/MODEL`.
    pub fn model(&self) -> &str {
        &self.models.chosen().name
    }

    /// Takes the model, its fallbacks and their settings from `config`. Nothing else in it counts.
    pub fn set_model(&mut self, config: Config) -> Result<(), Error> {
        config.keys().into_iter().for_each(|key| self.wire.keyring.add(key));
        self.models = self.find_models(self.engine.roster_for_turn()?, Some(&config))?;
        self.model_config = Some(config.into());
        Ok(())
    }

    /// Has the model know `text` from the next turn on, in place of what had this name. It outlasts a
    /// compaction, and is to be set again after a resume. A change is appended, so the provider's cache stays warm.
    pub fn set_context(&mut self, name: &str, text: impl Into<String>) -> Result<(), Error> {
        reeve_package::check_name(name).map_err(Error::Setup)?;
        let (text, others) = (text.into(), self.briefer.supplied.iter().filter(|(other, _)| *other != name));
        let bytes = others.map(|(name, text)| name.len() + text.len()).sum::<usize>() + text.len();
        if bytes > MAX_CONTEXT_BYTES {
            let most = MAX_CONTEXT_BYTES >> 10;
            return Err(Error::Setup(format!("a session has at most {most} KiB of context; let a tool give the rest")));
        }
        self.briefer.supplied.insert(name.into(), text);
        Ok(())
    }

    /// Gives it another title in lists of sessions.
    pub fn rename(&mut self, title: &str) -> Result<(), Error> {
        let title = self.as_title(title);
        if self.conversation.is_new() {
            self.title = Some(title);
        } else {
            self.record(vec![Entry::Title { title }]).map_err(|failure| Error::Storage(failure.message))?;
        }
        self.announce(false);
        Ok(())
    }

    /// As [`Sessions::undo`](crate::Sessions::undo). The model is told of it in the next turn.
    pub fn undo(&mut self, turns: usize, force: bool) -> Result<Undone, Error> {
        let (undone, end) =
            crate::undo::undo(&self.log, &self.wire.auditor, self.briefer.gate.workspace(), turns, force)?;
        self.log.replay_from(end + 1, |stamp, entry| self.conversation.apply(stamp.seq, entry))?;
        Ok(undone)
    }

    /// Runs the `session_end` hooks and ends the MCP servers in good order, which dropping it does not.
    /// Gives what the user should hear of.
    pub async fn close(mut self) -> Vec<String> {
        let span = tracing::error_span!("close", session = %self.id());
        let warnings = self.run_end_hooks().instrument(span.clone()).await;
        self.stop_servers().await;
        span.in_scope(|| warnings.iter().for_each(|text| logging::note_warning(text)));
        warnings
    }

    /// Fails if the turn asks for what the session's models cannot do. [`Session::run`] would too.
    pub fn check(&self, turn: &Turn) -> Result<(), Error> {
        let (model, pictures) = (self.models.chosen(), turn.pictures());
        self.roster.check_tool_names("edit_tool", model.edit_tool.as_slice(), Some(&self.engine.config))?;
        if let Some(verify) = &turn.verify {
            let refused = |reason| Error::Forbidden(format!("`{}` cannot verify the work: {reason}", verify.command));
            self.verifier(verify).check().map_err(refused)?;
        }
        let summariser = turn.max_cost.and_then(|_| self.compact_profile());
        let unpriced = self
            .models
            .all()
            .chain(&summariser)
            .find(|model| model.price.is_none())
            .filter(|_| turn.max_cost.is_some());
        let problem = if !model.vision && !pictures.is_empty() {
            format!("{} cannot see images; choose another model, or if it can, set its `vision` to true", model.name)
        } else if !picture::fit(pictures.iter().map(|picture| &picture.image), model) {
            format!(
                "one request to {} holds at most {} images, of {} MiB in all; send fewer",
                model.name,
                model.max_images,
                picture::MAX_REQUEST_BYTES >> 20
            )
        } else if let Some((provider, name)) = unpriced.and_then(|model| model.name.split_once('/')) {
            format!(
                "the cost cannot be limited, as {provider}/{name} has no price; in dollars for a million tokens, set\n  \
                 providers.{provider}.models.{name:?}.price = {{ input = 3, output = 15 }}"
            )
        } else {
            return Ok(());
        };
        Err(Error::Setup(problem))
    }

    pub(crate) fn verifier<'a>(&'a self, verify: &'a Verify) -> Verifier<'a> {
        Verifier { gate: &self.briefer.gate, command: &verify.command, is_read_only: self.engine.is_read_only() }
    }

    pub(crate) fn as_title(&self, words: &str) -> String {
        let mut title = words.to_owned();
        self.wire.keyring.scrub(&mut title);
        text::one_line(&title, TITLE_CHARACTERS)
    }

    pub(crate) fn providers<'a>(&'a self, roster: Arc<Roster>, config: Option<&'a Config>) -> Providers<'a> {
        let providers = self.engine.providers(roster, self.wire.clone());
        Providers { config: config.unwrap_or(providers.config), ..providers }
    }

    pub(crate) fn find_models(&self, roster: Arc<Roster>, config: Option<&Config>) -> Result<Models, Error> {
        self.engine.models(&self.providers(roster, config), Some(self.model()))
    }

    /// Whatever has been installed, rebuilt, granted or revoked since the last turn.
    pub(crate) fn take_up_plugins(&mut self) -> Result<(), Error> {
        // A sub-agent keeps what it was given.
        let roster = if self.delegation.is_some() { self.roster.clone() } else { self.engine.roster_for_turn()? };
        self.briefer.gate.stop_revoked_tasks(&roster.grants());
        if !roster.has_providers_of(&self.roster) {
            self.models = self.find_models(roster.clone(), self.model_config.as_deref())?;
        }
        self.roster = roster.clone();
        let mut unheard = Vec::new();
        if self.delegation.is_none() {
            (self.hooks, unheard) = Hooks::take_up(&self.engine.config, &roster, &self.briefer.gate, &self.wire)?;
        }
        self.lay_out_tools();
        let config = &self.engine.config;
        self.rulebook = Rulebook::new(&roster.components, Some(config)).into();
        self.briefer.guidance = Guidance::take_up(config, skills::steering(&roster), &self.briefer.gate);
        let news = roster
            .warnings
            .iter()
            .chain(&unheard)
            .chain(&self.rulebook.warnings)
            .chain(&self.briefer.guidance.warnings)
            .filter(|warning| lock(&self.warned).insert((*warning).clone()));
        news.for_each(|warning| self.wire.auditor.warn(warning.clone()));
        Ok(())
    }

    /// Those whose effects the gate cannot see.
    pub(crate) fn has_outside_tools(&self) -> bool {
        self.delegation.as_ref().is_none_or(|delegation| delegation.has_outside_tools)
    }

    pub(crate) fn lay_out_tools(&mut self) {
        let (gate, edit_tool) = (&self.briefer.gate, self.models.chosen().edit_tool.as_deref());
        let own = if self.has_outside_tools() { own_tools::sources(&self.engine, gate) } else { Vec::new() };
        let sources = [plugin_tools(&self.roster.components, gate), own, self.server_tools()].concat();
        let toolbox = Toolbox::new(sources, gate, &self.engine.config.tools().deferred, edit_tool);
        self.toolbox = toolbox.with_hooks(self.hooks.clone()).into();
    }

    /// Nothing reaches the model that has not been stored.
    pub(crate) fn record(&mut self, entries: Vec<Entry>) -> Result<(), Failure> {
        self.record_with(entries, [])
    }

    pub(crate) fn record_with<'a>(
        &mut self,
        entries: Vec<Entry>,
        pictures: impl IntoIterator<Item = &'a Picture>,
    ) -> Result<(), Failure> {
        let blobs = pictures.into_iter().map(|picture| (&picture.image.digest, &picture.bytes[..]));
        let last = self.log.append_with(&entries, blobs).map_err(|error| Failure::new(FailureKind::Storage, error))?;
        entries.iter().for_each(|entry| lock(&self.totals).note(entry));
        entries.iter().for_each(|entry| self.briefer.gate.note_entry(entry));
        let first = (last + 1).saturating_sub(entries.len() as u64);
        entries.into_iter().zip(first..).for_each(|(entry, seq)| self.conversation.apply(seq, entry));
        lock(&self.totals).follow(&self.conversation);
        Ok(())
    }
}
