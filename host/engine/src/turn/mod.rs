//! The turn loop: ask the model, run its calls, and ask again until it answers.

mod agents;
mod calls;
mod checks;
mod clock;
mod ending;
mod goal;
mod letters;
mod notes;
mod offload;
mod opening;
mod repeats;
mod request;
mod room;
mod tasks;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Once};

use reeve_gate::Gate;
use reeve_runtime::ObservedCall;
use reeve_types::{
    Agenda, BoxFuture, Denial, Entry, Event, Failure, FailureKind, Limit, Status, Stop, ToolCall, TurnResult,
};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use self::checks::Checks;
use self::clock::Clock;
use self::repeats::Repeats;
use self::room::Room;
use crate::agents::Team;
use crate::spending::Spending;
use crate::{Emit, Session, Turn, logging};

const CUT_NOTICE: &str = "Your last reply was cut off at the length limit. Any call without a result above was not run. \
    Make it again, in smaller parts if it is long.";

impl Session {
    /// Works on a prompt until the model answers, a limit is reached or `cancel` fires. Each event
    /// goes to `on_event`, which must not block. To stop a turn, cancel it and await its result.
    pub async fn run(
        &mut self,
        turn: Turn,
        on_event: impl Fn(Event) + Send + Sync,
        cancel: CancellationToken,
    ) -> TurnResult {
        self.boxed_turn(turn, &on_event, cancel).await
    }

    /// So that the whole of a turn is not compiled again into each crate that awaits one.
    fn boxed_turn<'a>(
        &'a mut self,
        turn: Turn,
        emit: Emit<'a>,
        cancel: CancellationToken,
    ) -> BoxFuture<'a, TurnResult> {
        let span = self.turn_span();
        Box::pin(self.take_turn(turn, emit, cancel).instrument(span))
    }

    async fn take_turn(&mut self, turn: Turn, on_event: Emit<'_>, cancel: CancellationToken) -> TurnResult {
        self.note_turn();
        let on_event = |event| {
            logging::note(&event);
            on_event(event);
        };
        // The first event names the sandbox. If that is still being tried, the request goes out meanwhile.
        let (id, model, enclosure) =
            (self.id().clone(), self.models.chosen().name.clone(), self.briefer.gate.enclosure().clone());
        let announced = Once::new();
        let announce = || {
            announced.call_once(|| on_event(Event::session(id.clone(), model.clone(), enclosure.wait().name().into())))
        };
        let emit = |event| {
            announce();
            on_event(event);
        };

        let stop = cancel.child_token();
        // A future that is dropped must not leave its calls running.
        let _stop_on_drop = stop.clone().drop_guard();
        let (clock, gate) = (Clock::start(turn.timeout, stop), self.briefer.gate.clone());
        let spending = Spending::of(&turn, self.delegation.as_ref().map(|delegation| delegation.budget.clone()));
        let (checks, tally) = (Checks::of(&turn), Tally { spending, ..Tally::default() });
        let mut run = Run {
            agenda: gate.agenda(),
            session: self,
            turn: &turn,
            emit: &emit,
            gate,
            clock,
            checks,
            tally,
            team: None,
        };
        let announcing = async {
            enclosure.get().await;
            announce();
        };
        let ((), ending) = tokio::join!(biased; announcing, run.steps());
        let disbanded = run.end_agents().await;
        let result = run.finish(ending.and_then(|ending| disbanded.map(|()| ending)), cancel.is_cancelled());
        self.announce(false);
        on_event(Event::Result(result.clone()));
        result
    }
}

enum Ending {
    Answered,
    Limit(Limit),
    /// The status of a check that still fails.
    Rejected(Status),
    /// By the caller or by the clock.
    Stopped,
}

#[derive(Default)]
struct Tally {
    has_begun: bool,
    steps: u32,
    answer: String,
    spending: Spending,
    calls: Vec<ObservedCall>,
    repeats: Repeats,
    room: Room,
    /// What the results of this step may still take.
    result_tokens: Option<u64>,
    /// By the calls of this step.
    touched: BTreeSet<PathBuf>,
    has_planned: bool,
    denials: Vec<Denial>,
    changed_files: BTreeSet<String>,
}

struct Run<'a> {
    session: &'a mut Session,
    turn: &'a Turn,
    emit: Emit<'a>,
    gate: Arc<Gate>,
    clock: Clock,
    /// As the log and the front end have it.
    agenda: Agenda,
    checks: Checks,
    tally: Tally,
    /// Once the turn has begun.
    team: Option<Arc<Team>>,
}

impl Run<'_> {
    async fn steps(&mut self) -> Result<Ending, Failure> {
        self.session.prepare_turn(self.turn)?;
        let Some(admitted) = self.session.admit_prompt(&self.turn.prompt, &self.clock.stop).await? else {
            return Ok(Ending::Stopped);
        };
        self.session.attend_to_servers(false, self.emit, &self.clock.stop).await?;
        let inherited = match self.session.source.clone().filter(|_| self.session.conversation.is_new()) {
            Some(source) => self.session.inherit(&source, self.emit, &self.clock.stop).await?,
            None => Some(Vec::new()),
        };
        let Some(inherited) = inherited else { return Ok(Ending::Stopped) };
        self.charge(&inherited);
        self.session.begin_turn(self.turn, admitted, inherited, self.emit)?;
        (self.tally.has_begun, self.agenda) = (true, self.gate.agenda());
        self.team = Some(Team::new(self.session, self.tally.spending.budget.clone(), &self.clock.stop_work));
        self.gate.note_letter(None);
        self.session.announce(true);
        loop {
            self.pass_on_warnings();
            self.tell_of_agents().await?;
            if self.clock.stop.is_cancelled() {
                return Ok(Ending::Stopped);
            }
            self.session.attend_to_memory(self.emit)?;
            self.session.attend_to_servers(true, self.emit, &self.clock.stop).await?;
            self.tell_of_tasks()?;
            if let Some(limit) = self.limit_reached() {
                return self.sum_up(limit).await;
            }
            if self.tally.steps > 0 {
                self.session.take_steering(self.turn, self.emit, &self.clock.stop).await?;
            }
            self.read_letters()?;
            self.clock.news().map(|news| self.tell(news)).transpose()?;

            let reply = self.step().await?;
            let (calls, text, stop): (Vec<ToolCall>, _, _) =
                (reply.calls().cloned().collect(), reply.text(), reply.stop);
            self.session.record(vec![Entry::Assistant(reply)])?;
            if calls.is_empty() {
                // A model that is sent back may have nothing to add.
                if !text.trim().is_empty() {
                    self.tally.answer = text;
                }
                let ending = match stop {
                    Stop::Interrupted => self.clock.stop.is_cancelled().then_some(Ending::Stopped),
                    Stop::Length => Some(Ending::Limit(Limit::Length)),
                    Stop::Refusal => {
                        return Err(Failure::new(FailureKind::Refusal, "the model or its provider declined to answer"));
                    }
                    Stop::End if self.tally.answer.is_empty() => Some(Ending::Limit(Limit::NoAnswer)),
                    Stop::End => self.check_answer().await?,
                };
                match ending {
                    Some(ending) => return Ok(ending),
                    None => continue,
                }
            }
            self.run_calls(&calls).await?;
            if stop == Stop::Length {
                self.warn("a reply reached the model's length limit, and lost its end");
                self.tell(CUT_NOTICE.into())?;
            }
        }
    }
}
