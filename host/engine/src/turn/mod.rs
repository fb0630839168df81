//! The turn loop: ask the model, run its calls, and ask again until it answers.

mod agents;
mod calls;
mod checks;
mod clock;
mod goal;
mod letters;
mod offload;
mod opening;
mod repeats;
mod room;
mod tasks;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};

use reeve_gate::Gate;
use reeve_runtime::ObservedCall;
use reeve_types::{
    Agenda, BoxFuture, Denial, Entry, Event, Failure, FailureKind, Limit, Reply, ReplyPart, Status, Stop, ToolCall,
    TurnResult,
};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use self::checks::Checks;
use self::clock::Clock;
use self::repeats::Repeats;
use self::room::Room;
use crate::agents::Team;
use crate::model::Halt;
use crate::reply::Draft;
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

    fn limit_reached(&self) -> Option<Limit> {
        let reached = [
            (Limit::Time, self.clock.stop_work.is_cancelled()),
            (Limit::Loop, self.tally.repeats.is_loop()),
            (Limit::Steps, self.turn.max_steps != 0 && self.tally.steps >= self.turn.max_steps),
            (Limit::Goal, self.is_goal_over_budget()),
        ];
        let first = reached.into_iter().find_map(|(limit, is_reached)| is_reached.then_some(limit));
        first.or(self.tally.spending.budget.limit_reached())
    }

    /// One last step. The tools stay in the request, for the provider's cache, but no call is run.
    async fn sum_up(&mut self, limit: Limit) -> Result<Ending, Failure> {
        self.end_agents().await?;
        let cause = match limit {
            Limit::Time => "The time is up",
            Limit::Loop => "You keep making the same calls",
            Limit::Steps => "The steps are used up",
            _ => "The budget is used up",
        };
        self.tell(format!(
            "{cause}, so this turn ends now, and no call will run. Sum up briefly: what is done, what is not, and what \
             should come next."
        ))?;
        match self.step().await {
            Ok(mut reply) => {
                if reply.calls().next().is_some() {
                    reply.parts.retain(|part| matches!(part, ReplyPart::Text(_)));
                }
                if !reply.text().trim().is_empty() {
                    self.tally.answer = reply.text();
                }
                self.session.record(vec![Entry::Assistant(reply)])?;
            }
            Err(failure) => self.warn(format!("the model could not sum up: {failure}")),
        }
        if limit == Limit::Goal {
            self.exhaust_goal()?;
        }
        Ok(Ending::Limit(limit))
    }

    async fn step(&mut self) -> Result<Reply, Failure> {
        self.tally.steps = self.tally.steps.saturating_add(1);
        let spent_before = self.tally.spending.fresh_tokens();
        self.make_room().await?;
        loop {
            match self.ask_model().await {
                Ok(reply) => {
                    self.tally.room.note_reply(reply.usage);
                    self.charge_goal(self.tally.spending.fresh_tokens().saturating_sub(spent_before));
                    return Ok(reply);
                }
                Err(Halt::StaleReasoning) => self.session.record(vec![Entry::StaleReasoning {}])?,
                Err(Halt::Overflow(refusal)) => self.recover_from_overflow(refusal).await?,
                Err(Halt::Failed(failure)) => return Err(failure),
            }
        }
    }

    async fn ask_model(&mut self) -> Result<Reply, Halt> {
        let is_limited = self.turn.max_tokens.is_some() || self.turn.max_cost.is_some();
        let (has_limits, can_shrink) = (is_limited && self.session.delegation.is_none(), self.can_shrink());
        let (Session { models, conversation, briefer, log, wire, .. }, spending) =
            (&mut *self.session, &mut self.tally.spending);
        briefer.gate.note_request();
        let mut draft = Draft::default();
        let (has_text, emit) = (AtomicBool::new(false), self.emit);
        let noting = |event| {
            has_text.fetch_or(matches!(event, Event::Text { .. }), Ordering::Relaxed);
            emit(event);
        };
        // At once, so that a trace shows why a turn waits. If the log has failed, saving the reply will say so.
        let note = |failed| drop(log.append(&[Entry::FailedRequest(failed)]));
        let replying = models.reply(conversation, log, &mut draft, &noting, can_shrink, &note);
        let streamed = self.clock.within_time(replying, &has_text).await;
        let (timing, model) = (draft.timing(), models.current());
        let Draft { mut parts, usage, cost, request_bytes, mut had_key, wasted, .. } = draft;
        if usage.is_some() || !wasted.is_empty() {
            wasted
                .into_iter()
                .chain(usage.map(|usage| (usage, cost)))
                .for_each(|(usage, cost)| spending.add(usage, cost));
            (self.emit)(Event::Usage(spending.usage));
        }
        let stop = streamed.transpose()?.unwrap_or(Stop::Interrupted);
        if matches!(stop, Stop::Interrupted | Stop::Refusal) {
            parts.retain(|part| matches!(part, ReplyPart::Text(_)));
        }
        let mut reply_bytes = 0;
        for ReplyPart::Text(text)
        | ReplyPart::Reasoning(text)
        | ReplyPart::Opaque(text)
        | ReplyPart::ToolCall(ToolCall { arguments: text, .. }) in &mut parts
        {
            // A key may have come in pieces.
            had_key |= wire.keyring.scrub(text);
            reply_bytes += text.len();
        }
        if had_key {
            let message =
                "the model's reply held one of your keys, which is [key] in its text and in any file that it writes";
            (self.emit)(Event::warning(message.into()));
        }
        let is_first_unreported =
            usage.is_none() && spending.add_unreported([request_bytes, reply_bytes], model.price.as_ref());
        if is_first_unreported && stop != Stop::Interrupted && has_limits {
            (self.emit)(Event::warning(format!("{} reports no usage, so limits go by an estimate", model.name)));
        }
        conversation.calls.make_ids_unique(&mut parts);
        Ok(Reply { model: model.name.clone(), parts, stop, usage, cost, timing })
    }

    /// A word from the host to the model. It may quote a plugin or a command, which cannot end it early.
    fn tell(&mut self, text: String) -> Result<(), Failure> {
        let text = self.session.wire.keyring.redact(&text).replace("</notice>", "<\\/notice>");
        self.session.record(vec![Entry::Notice { text }])
    }

    fn warn(&self, message: impl Into<String>) {
        (self.emit)(Event::warning(message.into()));
    }

    fn pass_on_warnings(&self) {
        self.gate.take_warnings().into_iter().for_each(|message| self.warn(message));
    }

    /// For the trace alone, so its loss changes no outcome.
    fn note(&self, entries: &[Entry]) {
        if !entries.is_empty() {
            let _ = self.session.log.append(entries);
        }
    }

    fn note_denials(&mut self, denials: Vec<Denial>) {
        let entry = |Denial { id, plugin, capability, by, source, .. }: &Denial| Entry::Denial {
            call_id: id.clone(),
            plugin: plugin.clone(),
            capability: self.session.wire.keyring.redact(capability),
            by: by.to_string(),
            source: source.clone(),
        };
        self.note(&denials.iter().map(entry).collect::<Vec<_>>());
        self.pass_on_denials(denials);
    }

    fn pass_on_denials(&mut self, denials: Vec<Denial>) {
        denials.iter().for_each(|denial| (self.emit)(Event::Denied(denial.clone())));
        self.tally.denials.extend(denials);
    }

    fn finish(mut self, ending: Result<Ending, Failure>, was_cancelled: bool) -> TurnResult {
        let turn = self.turn;
        if turn.is_unattended {
            self.end_tasks();
        } else if was_cancelled {
            self.pause_goal();
        }
        let saved = if self.tally.has_begun { self.save_agenda() } else { Ok(()) };
        let ending = ending.and_then(|ending| saved.map(|()| ending));
        self.pass_on_warnings();
        let Tally { has_begun, answer, spending, denials, changed_files, .. } = self.tally;
        let (usage, cost) = (spending.usage, spending.cost().filter(|_| self.session.models.current().price.is_some()));
        let (status, limit, error) = match ending {
            Ok(Ending::Answered) => (Status::Done, None, None),
            Ok(Ending::Rejected(status)) => (status, None, None),
            Ok(Ending::Limit(_) | Ending::Stopped) if was_cancelled => (Status::Interrupted, None, None),
            Ok(Ending::Limit(limit)) => (Status::Limit, Some(limit), None),
            Ok(Ending::Stopped) => (Status::Limit, Some(Limit::Time), None),
            Err(failure) => (Status::Failed, None, Some(failure)),
        };
        let is_denied = turn.fail_on_denied && !denials.is_empty() && matches!(status, Status::Done | Status::Limit);
        let status = if is_denied { Status::Denied } else { status };
        let end = Entry::TurnEnd { status, usage, cost, limit, error: error.clone() };
        // The conversation is whole without this entry, so its loss changes no outcome.
        if has_begun
            && let Err(failure) = self.session.record(vec![end])
            && error.is_none()
        {
            (self.emit)(Event::warning(failure.message));
        }
        // Whatever is missed here is indexed by the next search.
        let _ = self.session.log.index();
        let (session, changed_files) = (self.session.id().clone(), changed_files.into_iter().collect());
        let Checks { verify, output_schema, .. } = self.checks;
        TurnResult {
            session,
            status,
            text: answer,
            usage,
            cost,
            denials,
            changed_files,
            error,
            limit,
            verify,
            output_schema,
            _more: (),
        }
    }
}
