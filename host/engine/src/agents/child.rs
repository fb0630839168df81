//! A sub-agent's session, and one turn of it.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use reeve_config::{Config, Wanted};
use reeve_gate::{Gate, Lineage, Wire, heard_from, lock};
use reeve_policy::{Bound, Holder};
use reeve_types::{
    Agent, AgentStatus, BoxFuture, Commission, Entry, Event, Failure, FailureKind, Limit, Status, TurnResult, Usage,
    text,
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::Team;
use crate::engine::Shared;
use crate::hooks::{Hooks, Withheld};
use crate::mcp::Servers;
use crate::model::Models;
use crate::model::providers::Providers;
use crate::plugins::Roster;
use crate::spending::Budget;
use crate::{Engine, Error, Session, Steering, Turn};

/// Below the user's session.
const MAX_DEPTH: u32 = 3;
const ORIGIN: &str = "agent";
const LISTED_FILES: usize = 50;
const DOING_CHARACTERS: usize = 100;

/// What sub-agents take from the turn that they work for.
pub(super) struct Parent {
    pub engine: Arc<Shared>,
    pub gate: Arc<Gate>,
    pub wire: Arc<Wire>,
    pub budget: Arc<Budget>,
    pub stop: CancellationToken,
    pub depth: u32,
    roster: Arc<Roster>,
    hooks: Arc<Hooks>,
    /// `None` if it has no tools whose effects the gate cannot see.
    servers: Option<Servers>,
    model: String,
    model_config: Option<Arc<Config>>,
    may_be_briefed: bool,
    warned: HashSet<String>,
}

/// What makes a session a sub-agent's.
pub struct Delegation {
    pub(super) commission: Commission,
    pub(super) may_be_briefed: bool,
    pub has_outside_tools: bool,
    pub budget: Arc<Budget>,
    depth: u32,
    pub(super) seats: Arc<Semaphore>,
    /// Until its turn begins.
    pub(super) seat: Mutex<Option<OwnedSemaphorePermit>>,
}

pub(super) struct Plan {
    pub agent: Agent,
    pub commission: Commission,
    /// As the call names it.
    pub model: Option<String>,
    pub is_new: bool,
}

impl Parent {
    pub fn of(session: &Session, budget: Arc<Budget>, stop: CancellationToken) -> Self {
        Self {
            engine: session.engine.clone(),
            gate: session.briefer.gate.clone(),
            wire: session.wire.clone(),
            budget,
            stop,
            depth: session.delegation.as_ref().map_or(0, |own| own.depth),
            roster: session.roster.clone(),
            hooks: session.hooks.clone(),
            servers: session.has_outside_tools().then(|| session.servers.clone()),
            model: session.model().into(),
            model_config: session.model_config.clone(),
            may_be_briefed: session.may_be_briefed(),
            warned: lock(&session.warned).clone(),
        }
    }

    pub fn turn(&self, prompt: String, steering: &Steering) -> Turn {
        let settings = self.engine.config.agents();
        Turn {
            max_steps: settings.max_steps,
            max_tokens: Some(settings.max_tokens.get()),
            // The budget above stops it. This refuses a model that has no price.
            max_cost: self.budget.max_cost(),
            timeout: Some(settings.timeout.0),
            is_unattended: true,
            steering: steering.clone(),
            ..Turn::new(prompt)
        }
    }

    pub fn open(&self, plan: Plan, caller: &Holder, turn: &Turn, seats: Arc<Semaphore>) -> Result<Session, Error> {
        let bound = Bound::new(caller, plan.agent.kind, self.depth + 1 < MAX_DEPTH);
        let components =
            self.roster.components.iter().map(|(component, grant)| (component.clone(), bound.narrow(grant)));
        let roster = Roster { components: components.collect(), ..Roster::default() };
        let providers = self.engine.providers(roster.into(), self.wire.clone());
        let providers = Providers { config: self.model_config.as_deref().unwrap_or(providers.config), ..providers };
        let models = self.models(&plan, &providers)?;

        let Plan { agent, commission, is_new, .. } = plan;
        let (log, title) = (Arc::new(self.engine.store.log(agent.session.clone())?), agent.title.clone());
        let lineage = Lineage { parent: self.gate.clone(), agent, is_for_model: bound.is_for_model };
        let briefer = Engine(self.engine.clone()).briefer(log.clone(), &self.wire, Some(lineage))?;
        let mut session = Session::open(self.engine.clone(), log.clone(), briefer, models, providers)?;
        let servers = self.servers.clone().filter(|_| bound.has_outside_tools());
        session.delegation = Some(Delegation {
            commission: commission.clone(),
            may_be_briefed: self.may_be_briefed && bound.may_be_briefed(),
            has_outside_tools: servers.is_some(),
            budget: self.budget.clone(),
            depth: self.depth + 1,
            seats,
            seat: Mutex::default(),
        });
        (session.hooks, session.servers) = (self.hooks.clone(), servers.unwrap_or_default());
        (session.model_config, session.warned) = (self.model_config.clone(), self.warned.clone().into());
        session.check(turn)?;
        if is_new {
            let (workspace, heard) = (self.gate.workspace().to_string_lossy().into(), heard_from(&commission.parent));
            let first = Entry::Session { workspace, front_end: ORIGIN.into(), title, folder: None, parent: None };
            // Its requests are in its parent's journal, so by itself it cannot show that it made none.
            log.append(&[first, Entry::Commission(commission), heard])?;
        }
        Ok(session)
    }

    fn models(&self, plan: &Plan, providers: &Providers<'_>) -> Result<Models, Error> {
        if self.engine.is_replaying() {
            return self.engine.models(providers, None);
        }
        let stored = self.engine.store.sessions_named(&plan.agent.session)?.pop().map(|stored| stored.model);
        let wanted = match (&plan.model, stored.filter(|model| !model.is_empty())) {
            (Some(name), _) => Some(providers.config.agent_model_named(name.trim(), &self.model)?),
            (None, Some(earlier)) => Some(Wanted::Model(earlier)),
            (None, None) => providers.config.agent_model(plan.commission.role.as_deref()).transpose()?,
        };
        providers.with_fallbacks(providers.link(&wanted.unwrap_or_else(|| Wanted::Model(self.model.clone())))?)
    }
}

impl Team {
    /// Boxed, as a turn within a turn has no size otherwise.
    pub(super) fn work<'a>(
        &'a self,
        session: &'a mut Session,
        agent: &'a Agent,
        mut turn: Turn,
        stop: &'a CancellationToken,
    ) -> BoxFuture<'a, (AgentStatus, String)> {
        Box::pin(async move {
            let seat = stop.run_until_cancelled(self.seats.clone().acquire_owned()).await.and_then(Result::ok);
            let Some((delegation, seat)) = session.delegation.as_ref().zip(seat) else {
                return (AgentStatus::Interrupted, "[It was stopped before it began.]".into());
            };
            *lock(&delegation.seat) = Some(seat);
            let number = agent.number;
            self.note_doing(number, "starting".into());
            let heard = self.parent.hooks.agent_starts(agent, std::mem::take(&mut turn.prompt), stop).await;
            match heard.map_err(|withheld| self.tell_of(withheld)) {
                Ok(prompt) => turn.prompt = prompt,
                Err(refusal) if stop.is_cancelled() => return (AgentStatus::Interrupted, refusal),
                Err(refusal) => {
                    let (status, error) = (Status::Failed, Some(Failure::new(FailureKind::Hook, &refusal)));
                    // Without this it would only be listed as interrupted.
                    let _ = session.record(vec![Entry::TurnEnd {
                        status,
                        usage: Usage::default(),
                        cost: None,
                        limit: None,
                        error,
                    }]);
                    return (AgentStatus::Failed, refusal);
                }
            }
            let mut result = session.run(turn, |event| self.hear(number, event), stop.clone()).await;
            // The hooks hear also of one that was interrupted, unless the whole turn was.
            let heard = self.parent.hooks.agent_stops(agent, result.text, &self.parent.stop).await;
            result.text = heard.unwrap_or_else(|withheld| self.tell_of(withheld));
            let (status, report) = (result.status.into(), report(&result));
            let TurnResult { usage, cost, changed_files, .. } = result;
            let (purpose, model) = (Entry::DELEGATED.into(), session.model().into());
            let spent = Entry::Consultation { purpose, model, usage, cost, timing: None };
            self.note_spent(spent, changed_files);
            (status, report)
        })
    }

    /// Gives what the model is told.
    fn tell_of(&self, Withheld { reason, denial }: Withheld) -> String {
        denial.into_iter().for_each(|denial| self.pass_up(Event::Denied(denial)));
        reason
    }

    /// The user hears of a sub-agent only what needs them.
    fn hear(&self, number: u32, event: Event) {
        match event {
            Event::ToolResult { title: doing, .. } | Event::Progress { message: doing, .. } => {
                self.note_doing(number, text::one_line(&doing, DOING_CHARACTERS));
            }
            Event::Denied(mut denial) => {
                denial.id = format!("agent-{number}/{}", denial.id);
                self.pass_up(Event::Denied(denial));
            }
            Event::Warning { message, .. } => self.pass_up(Event::warning(format!("agent {number}: {message}"))),
            Event::Agent(_) => self.pass_up(event),
            _ => {}
        }
    }
}

/// Its answer, and what the host saw, whatever that says.
fn report(TurnResult { text, status, limit, error, changed_files, .. }: &TurnResult) -> String {
    let ending = match (status, limit, error) {
        (_, _, Some(failure)) => Some(format!("It failed: {}", text::one_line(&failure.message, 500))),
        (_, Some(Limit::NoAnswer), _) => Some("It gave no report.".into()),
        (_, Some(limit), _) => Some(format!(
            "It was stopped at a limit ({}), so its work may be unfinished.",
            format!("{limit:?}").to_lowercase()
        )),
        (Status::Interrupted, ..) => Some("It was interrupted, so its work may be unfinished.".into()),
        _ => None,
    };
    let files = (!changed_files.is_empty()).then(|| {
        let more = changed_files
            .len()
            .checked_sub(LISTED_FILES)
            .filter(|more| *more > 0)
            .map(|more| format!(" and {more} more"));
        format!(
            "Its file tools changed: {}{}",
            changed_files[..changed_files.len().min(LISTED_FILES)].join(", "),
            more.unwrap_or_default()
        )
    });
    let notes = ending.into_iter().chain(files).map(|note| format!("[{note}]"));
    [text.trim().to_owned()].into_iter().filter(|text| !text.is_empty()).chain(notes).collect::<Vec<_>>().join("\n")
}
