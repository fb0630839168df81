//! The plugins' tools, for a caller that is not Reeve's model.

mod journal;
mod selection;

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use reeve_config::Deferral;
use reeve_gate::{Gate, Wire, lock};
use reeve_types::{Activity, BoxFuture, Event, Report, Reporter, SessionId, ToolCall, ToolOutput, text};
use serde_json::{Map, Value};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use self::journal::Journal;
use crate::briefing::Briefer;
use crate::engine::Shared;
use crate::hooks::Hooks;
use crate::skills::{self, Guidance};
use crate::toolbox::{MASKED_NOTE, Toolbox};
use crate::{Engine, Error, ToolInfo, logging, picture, sessions};

/// A call that only reads takes one place, and any other call all of them.
const PLACES: u32 = 8;
/// Room for the most that a file is read at once, with its line numbers.
const DEFAULT_RESULT_BYTES: usize = 64 << 10;
const LINE_CHARACTERS: usize = 200;
const UNANNOUNCED_NOTE: &str = "\n\nYou are not told when a command in the background ends. Wait for it, or poll it.";

/// Calls the granted plugins' tools with no model, under the same grants, policy, sandbox and audit as a turn.
pub struct Workbench {
    engine: Arc<Shared>,
    gate: Arc<Gate>,
    wire: Arc<Wire>,
    briefer: Mutex<Briefer>,
    /// The gate's questions go to the latest, which must outlive the call that they were taken up for.
    hooks: Mutex<Arc<Hooks>>,
    warned: Mutex<HashSet<String>>,
    journal: Journal,
    places: Semaphore,
    calls: AtomicU64,
}

/// What a call on a [`Workbench`] came to, with keys masked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CallResult {
    /// For a model. The middle of a long one is left out, with a mark.
    pub text: String,
    /// They go with the text.
    pub images: Vec<Image>,
    /// It failed, or was refused.
    pub is_error: bool,
}

/// An image that any model takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: String,
    /// The file.
    pub bytes: Vec<u8>,
}

impl Engine {
    /// It needs no model and no key, and starts no MCP server.
    pub fn workbench(&self) -> Result<Workbench, Error> {
        let id = sessions::new_id();
        let (wire, log) = (self.providers(Some(&id)).wire, Arc::new(self.0.store.unlocked_log(id)));
        self.recover(&wire);
        let briefer = self.briefer(log.clone(), &wire, None)?;
        let workbench = Workbench {
            engine: self.0.clone(),
            gate: briefer.gate.clone(),
            journal: Journal::new(log, briefer.gate.workspace(), self.0.origin()),
            briefer: briefer.into(),
            hooks: Mutex::default(),
            warned: Mutex::default(),
            places: Semaphore::new(PLACES as usize),
            calls: 0.into(),
            wire,
        };
        workbench.lay_out().map(|_| workbench)
    }
}

impl Drop for Workbench {
    fn drop(&mut self) {
        self.gate.stop_tasks(None);
    }
}

impl Workbench {
    /// The session that its audit records name, and by which its changes are undone, a call for a turn.
    pub fn id(&self) -> &SessionId {
        self.gate.session()
    }

    /// What a model should know in order to use the tools: the workspace, its limits, and the plugins' instructions.
    pub fn instructions(&self) -> String {
        let mut text = lock(&self.briefer).of_tools() + UNANNOUNCED_NOTE;
        self.wire.keyring.scrub(&mut text);
        text
    }

    /// Those that can work now, and without a conversation.
    pub fn tools(&self) -> Result<Vec<ToolInfo>, Error> {
        let (toolbox, roster) = (self.lay_out()?, self.engine.latest_roster());
        let all = roster.components.iter().flat_map(|(component, _)| &component.manifest().tools);
        Ok(all.filter(|tool| toolbox.find(&tool.name).is_some_and(|tool| tool.is_offered)).map(ToolInfo::of).collect())
    }

    /// What the user should hear of, and no call has passed on yet.
    pub fn take_warnings(&self) -> Vec<String> {
        self.gate.take_warnings()
    }

    /// Calls take their turns in the order in which they are first polled: those that only read together, and
    /// any other alone. `on_event` gets progress, refusals and warnings, and must not block. To stop a call,
    /// cancel it and await its result. [`Error::NoSuchTool`] aside, an error says that nothing could be called.
    pub async fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        on_event: impl Fn(Event) + Send + Sync + 'static,
        cancel: CancellationToken,
    ) -> Result<CallResult, Error> {
        let (toolbox, on_event) = (self.lay_out()?, Arc::new(on_event));
        let unknown = || Error::NoSuchTool(text::one_line(name, LINE_CHARACTERS));
        let tool = toolbox.find(name).ok_or_else(unknown)?;
        let id = format!("call-{}", self.calls.fetch_add(1, Ordering::Relaxed) + 1);
        let mut call = ToolCall { id, name: name.into(), arguments: Value::Object(arguments).to_string() };
        let refusal = |text: &str| Ok(CallResult { text: text.into(), images: Vec::new(), is_error: true });
        // The caller may have read the real one with tools of its own, and a masked copy would overwrite it.
        if self.wire.keyring.scrub(&mut call.arguments) {
            return refusal(
                "The arguments hold one of the user's keys, so nothing was done. Leave it out, or edit around it.",
            );
        }

        // A future that is dropped must not leave its call running.
        let stop = cancel.child_token();
        let _stop_on_drop = stop.clone().drop_guard();
        let places = self.places.acquire_many(if tool.is_parallel { 1 } else { PLACES });
        let Some(_places) = stop.run_until_cancelled(places).await else {
            return refusal("The call was cancelled before it began.");
        };
        let turn = self.journal.begin(!tool.is_parallel)?;
        let (span, id) = (tracing::error_span!("call", session = %self.id()), call.id.clone());
        span.in_scope(|| logging::note_call(&id, name, &call.arguments));
        // Erased, since the caller's future would otherwise nest more deeply than the compiler allows.
        let calling: BoxFuture<_> = Box::pin(
            toolbox.call(call.clone(), self.reporter(call.id, on_event.clone()), stop).instrument(span.clone()),
        );
        let (call, output) = calling.await;
        // The caller's model is about to see what was read.
        self.gate.note_request();
        let (ToolOutput { mut text, mut title, is_error, observed, .. }, pictures) =
            picture::take_from(output, true).await;
        if self.wire.keyring.scrub(&mut text) {
            text += MASKED_NOTE;
        }
        self.wire.keyring.scrub(&mut title);
        let title = if title.is_empty() { text::one_line(&format!("{name}: {text}"), LINE_CHARACTERS) } else { title };
        if let Some(Err(error)) = turn.map(|turn| self.journal.end(turn, call, title, is_error)) {
            self.wire.auditor.warn(error.to_string());
        }

        let denials = observed.denials.into_iter().map(Event::Denied);
        for event in denials.chain(self.take_warnings().into_iter().map(Event::warning)) {
            span.in_scope(|| logging::note(&event));
            on_event(event);
        }
        span.in_scope(|| logging::note_result(&id, name, is_error, &text));
        let configured = self.engine.config.tools().max_output_bytes.map(|bytes| bytes.0);
        let most = configured.unwrap_or(tool.output_bytes.unwrap_or(usize::MAX).min(DEFAULT_RESULT_BYTES));
        let images =
            pictures.into_iter().map(|picture| Image { media_type: picture.image.media_type, bytes: picture.bytes });
        Ok(CallResult { text: text::head_and_tail(&text, most).into(), images: images.collect(), is_error })
    }

    /// Waits for the calls that are under way, and stops commands in the background. Says whether anything may have
    /// changed. If nothing has, no session is left.
    pub async fn close(&self) -> Result<bool, Error> {
        let _places = self.places.acquire_many(PLACES).await;
        self.gate.stop_tasks(None);
        self.journal.keep_if_changed()
    }

    /// For each call afresh, so that a revocation holds at once.
    fn lay_out(&self) -> Result<Toolbox, Error> {
        let roster = self.engine.roster_for_turn()?;
        self.gate.stop_revoked_tasks(&roster.grants());
        lock(&self.briefer).guidance = Guidance::take_up(&self.engine.config, skills::steering(&roster), &self.gate);
        let mut latest = lock(&self.hooks);
        let (hooks, warnings) = Hooks::take_up(&self.engine.config, &roster, &self.gate, &self.wire)?;
        latest.clone_from(&hooks);
        let news = roster.warnings.iter().chain(&warnings).filter(|text| lock(&self.warned).insert((*text).clone()));
        news.for_each(|warning| self.wire.auditor.warn(warning.clone()));
        let sources = selection::sources(&roster, &self.gate);
        Ok(Toolbox::new(sources, &self.gate, &Deferral::Named(Vec::new()), None).with_hooks(hooks))
    }

    /// The last line of a command's output is progress too, which keeps a caller from giving up on a long one.
    fn reporter(&self, id: String, on_event: Arc<dyn Fn(Event) + Send + Sync>) -> Reporter {
        let wire = self.wire.clone();
        Arc::new(move |report| {
            let (mut message, fraction) = match report {
                Report::Progress(message, fraction) => (message, fraction),
                Report::Activity(Activity::Output { text, .. }) => {
                    (text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default().into(), None)
                }
                Report::Activity(_) => return,
            };
            wire.keyring.scrub(&mut message);
            on_event(Event::progress(id.clone(), text::one_line(&message, LINE_CHARACTERS), fraction));
        })
    }
}
