//! The sub-agents of one turn.
//!
//! None outlasts the turn, so its limits, its events and its result cover them all. One that has ended is only its
//! stored session, which a follow-up opens again.

mod briefing;
mod child;
mod orders;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use reeve_gate::lock;
use reeve_types::{Agent, AgentStatus, Entry, Event};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio_util::sync::CancellationToken;

pub use self::briefing::roles;
pub use self::child::Delegation;
use self::child::Parent;
use crate::spending::Budget;
use crate::{Session, Steering};

pub struct Team {
    parent: Parent,
    members: Mutex<Vec<Member>>,
    /// Whether those of earlier turns are among them.
    has_loaded: AtomicBool,
    tidings: Mutex<Tidings>,
    changes: watch::Sender<()>,
    /// One for each that may work at once, at whatever depth.
    seats: Arc<Semaphore>,
    /// That of the parent, if it is a sub-agent itself.
    seat: Mutex<Option<OwnedSemaphorePermit>>,
}

struct Member {
    agent: Agent,
    owner: String,
    steering: Steering,
    stop: CancellationToken,
    /// The title of its latest call.
    doing: String,
    report: Option<String>,
    /// The model has had the report, or there is none to give.
    has_reported: bool,
}

/// What the parent's turn is to take over.
#[derive(Default)]
pub struct Tidings {
    pub events: Vec<Event>,
    pub spent: Vec<Entry>,
    pub changed_files: Vec<String>,
}

impl Member {
    fn is_running(&self) -> bool {
        self.agent.status == AgentStatus::Running
    }
}

impl Team {
    /// `stop` ends them all.
    pub fn new(session: &Session, budget: Arc<Budget>, stop: &CancellationToken) -> Arc<Self> {
        // A recording has one order of requests.
        let most = if session.engine.is_taping() { 1 } else { session.engine.config.agents().max_concurrent.get() };
        let seats = session.delegation.as_ref().map(|delegation| delegation.seats.clone());
        let team = Arc::new(Self {
            parent: Parent::of(session, budget, stop.child_token()),
            members: Mutex::default(),
            has_loaded: false.into(),
            tidings: Mutex::default(),
            changes: watch::Sender::default(),
            seats: seats.unwrap_or_else(|| Semaphore::new(most.into()).into()),
            seat: Mutex::new(session.delegation.as_ref().and_then(|delegation| lock(&delegation.seat).take())),
        });
        session.briefer.gate.set_crew(Arc::downgrade(&team) as std::sync::Weak<Self>);
        team
    }

    /// Before each request. A sub-agent gives up its seat while it waits, or those it waits for might never get one.
    pub async fn take_seat(&self) {
        if self.parent.depth > 0 && !self.parent.stop.is_cancelled() && lock(&self.seat).is_none() {
            let seat = self.parent.stop.run_until_cancelled(self.seats.clone().acquire_owned()).await;
            *lock(&self.seat) = seat.and_then(Result::ok);
        }
    }

    pub fn leave_seat(&self) {
        lock(&self.seat).take();
    }

    /// Changes whenever one starts, makes a call or ends.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub fn is_working(&self) -> bool {
        lock(&self.members).iter().any(Member::is_running)
    }

    pub fn has_reports(&self) -> bool {
        lock(&self.members).iter().any(|member| !member.has_reported && !member.is_running())
    }

    /// Those that no call has given the model.
    pub fn take_reports(&self) -> Vec<(Agent, String)> {
        let mut members = lock(&self.members);
        let due = members.iter_mut().filter(|member| !member.has_reported && !member.is_running());
        let take = |member: &mut Member| {
            member.has_reported = true;
            (member.agent.clone(), member.report.clone().unwrap_or_default())
        };
        due.map(take).collect()
    }

    pub fn take_tidings(&self) -> Tidings {
        std::mem::take(&mut lock(&self.tidings))
    }

    /// Ends once all have stopped, and saved their sessions.
    pub async fn disband(&self) {
        let mut changes = self.changes();
        self.parent.stop.cancel();
        while self.is_working() && changes.changed().await.is_ok() {}
    }

    fn pass_up(&self, event: Event) {
        lock(&self.tidings).events.push(event);
        self.changes.send_replace(());
    }

    /// With those of earlier turns.
    fn members(&self) -> Result<std::sync::MutexGuard<'_, Vec<Member>>, String> {
        let (mut members, store) = (lock(&self.members), &self.parent.engine.store);
        if !self.has_loaded.load(Ordering::Relaxed) {
            let unreadable = |error| format!("The sub-agents cannot be read: {error}.");
            let below = store.agents_below(self.parent.gate.session()).map_err(unreadable)?;
            let own = below
                .into_iter()
                .filter_map(|session| session.agent)
                .filter(|agent| agent.parent == *self.parent.gate.session());
            let member = |agent: Agent| {
                let (owner, (steering, stop, doing)) =
                    (store.commission(&agent.session).map_err(unreadable)?.owner, Default::default());
                // Whatever holds it now, this turn does not.
                let mut member = Member { agent, owner, steering, stop, doing, report: None, has_reported: true };
                if member.is_running() {
                    member.agent.status = AgentStatus::Interrupted;
                }
                Ok(member)
            };
            *members = own.map(member).collect::<Result<_, String>>()?;
            self.has_loaded.store(true, Ordering::Relaxed);
        }
        Ok(members)
    }
}
