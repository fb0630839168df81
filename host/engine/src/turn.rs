//! The turn loop: ask the model, run its calls, and ask again until it answers.

use std::collections::BTreeSet;
use std::sync::{Arc, Once};

use futures_util::{StreamExt, stream};
use reeve_types::{
    Activity, Content, Denial, Entry, Event, Failure, FailureKind, Limit, Reply, ReplyPart, Report, Status, Stop,
    ToolCall, ToolOutput, ToolResult, TurnResult, text,
};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::model::Halt;
use crate::picture::{self, Picture};
use crate::reply::Draft;
use crate::spending::Spending;
use crate::{Emit, Session, Turn};

const MAX_PARALLEL_CALLS: usize = 8;
const TITLE_CHARACTERS: usize = 200;
/// Nobody reads more of a change that is already made.
const DIFF_BYTES: usize = 256 << 10;
const CUT_NOTICE: &str = "Your last reply was cut off at the length limit. Any call without a result above was not run. \
    Make it again, in smaller parts if it is long.";
const MASKED_NOTE: &str = "\n[One of the user's keys is shown as [key]. Edit around it, and do not write that back.]";

impl Session {
    /// Works on a prompt until the model answers, a limit is reached or `cancel` fires. Each event
    /// goes to `on_event`, which must not block. To stop a turn, cancel it and await its result.
    pub async fn run(
        &mut self,
        turn: Turn,
        on_event: impl Fn(Event) + Send + Sync,
        cancel: CancellationToken,
    ) -> TurnResult {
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
        if let Some(timeout) = turn.timeout {
            let stop = stop.clone();
            tokio::spawn(async move {
                let _ = tokio::time::timeout(timeout, stop.cancelled()).await;
                stop.cancel();
            });
        }
        let mut run = Run { session: self, emit: &emit, stop, tally: Tally::default() };
        let announcing = async {
            enclosure.get().await;
            announce();
        };
        let ((), ending) = tokio::join!(biased; announcing, run.steps(&turn));
        let result = run.finish(&turn, ending, cancel.is_cancelled());
        on_event(Event::Result(result.clone()));
        result
    }
}

enum Ending {
    Answered,
    Limit(Limit),
    /// By the caller or by the clock.
    Stopped,
}

#[derive(Default)]
struct Tally {
    has_begun: bool,
    answer: String,
    spending: Spending,
    denials: Vec<Denial>,
    changed_files: BTreeSet<String>,
}

struct Run<'a> {
    session: &'a mut Session,
    emit: Emit<'a>,
    stop: CancellationToken,
    tally: Tally,
}

impl Run<'_> {
    async fn steps(&mut self, turn: &Turn) -> Result<Ending, Failure> {
        self.session.begin_turn(turn, self.emit)?;
        self.tally.has_begun = true;
        let mut steps = 0_u32;
        loop {
            self.pass_on_warnings();
            if self.stop.is_cancelled() {
                return Ok(Ending::Stopped);
            }
            if turn.max_steps != 0 && steps == turn.max_steps {
                return Ok(Ending::Limit(Limit::Steps));
            }
            if let Some(limit) = self.tally.spending.limit_reached(turn) {
                return Ok(Ending::Limit(limit));
            }
            if steps > 0 {
                self.session.take_steering(turn, self.emit)?;
            }
            steps = steps.saturating_add(1);

            let reply = loop {
                match self.ask_model(turn).await {
                    Ok(reply) => break reply,
                    Err(Halt::StaleReasoning) => self.session.record(vec![Entry::StaleReasoning {}])?,
                    Err(Halt::Failed(failure)) => return Err(failure),
                }
            };
            let (calls, text, stop): (Vec<ToolCall>, _, _) =
                (reply.calls().cloned().collect(), reply.text(), reply.stop);
            self.session.record(vec![Entry::Assistant(reply)])?;
            if calls.is_empty() {
                self.tally.answer = text;
                return match stop {
                    Stop::Interrupted => Ok(Ending::Stopped),
                    Stop::Length => Ok(Ending::Limit(Limit::Length)),
                    Stop::Refusal => {
                        Err(Failure::new(FailureKind::Refusal, "the model or its provider declined to answer"))
                    }
                    Stop::End if self.tally.answer.trim().is_empty() => Ok(Ending::Limit(Limit::NoAnswer)),
                    Stop::End => Ok(Ending::Answered),
                };
            }
            self.run_calls(&calls).await?;
            if stop == Stop::Length {
                (self.emit)(Event::Warning {
                    message: "a reply reached the model's length limit, and lost its end".into(),
                });
                self.session.record(vec![Entry::Notice { text: CUT_NOTICE.into() }])?;
            }
        }
    }

    async fn ask_model(&mut self, turn: &Turn) -> Result<Reply, Halt> {
        let (Session { models, conversation, briefer, log, wire, .. }, spending) =
            (&mut *self.session, &mut self.tally.spending);
        briefer.gate.note_request();
        let mut draft = Draft::default();
        let streamed = self.stop.run_until_cancelled(models.reply(conversation, log, &mut draft, self.emit)).await;
        let (Draft { mut parts, usage, cost, request_bytes, mut had_key, wasted }, model) = (draft, models.current());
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
            (self.emit)(Event::Warning { message: message.into() });
        }
        let is_first_unreported =
            usage.is_none() && spending.add_unreported([request_bytes, reply_bytes], model.price.as_ref());
        if is_first_unreported && stop != Stop::Interrupted && (turn.max_tokens.is_some() || turn.max_cost.is_some()) {
            (self.emit)(Event::Warning {
                message: format!("{} reports no usage, so limits go by an estimate", model.name),
            });
        }
        conversation.make_ids_unique(&mut parts);
        Ok(Reply { model: model.name.clone(), parts, stop, usage, cost })
    }

    /// Neighbours that only read run together, and any other call alone. Every call gets a
    /// result, in call order, even once the turn is stopped.
    async fn run_calls(&mut self, calls: &[ToolCall]) -> Result<(), Failure> {
        let (toolbox, emit, stop) = (self.session.toolbox.clone(), self.emit, self.stop.clone());
        let can_see = self.session.models.current().vision;
        let (sender, mut reports) = tokio::sync::mpsc::unbounded_channel();
        let start = |call: ToolCall| {
            let arguments =
                serde_json::from_str(&call.arguments).unwrap_or_else(|_| Value::from(call.arguments.as_str()));
            emit(Event::ToolCall { id: call.id.clone(), name: call.name.clone(), arguments });
            let (toolbox, stop, sender, id) = (toolbox.clone(), stop.clone(), sender.clone(), call.id.clone());
            let reporter = Arc::new(move |report| drop(sender.send((id.clone(), report))));
            tokio::spawn(async move { picture::take_from(toolbox.call(&call, reporter, stop).await, can_see).await })
        };
        let batches: Vec<&[ToolCall]> =
            calls.chunk_by(|one, next| toolbox.is_parallel(one) && toolbox.is_parallel(next)).collect();
        for batch in batches {
            let mut outputs = stream::iter(batch.to_vec()).map(start).buffered(MAX_PARALLEL_CALLS);
            for call in batch {
                let output = loop {
                    tokio::select! {
                        biased;
                        Some((id, report)) = reports.recv() => self.pass_on(id, report),
                        output = outputs.next() => break output.and_then(Result::ok),
                    }
                };
                std::iter::from_fn(|| reports.try_recv().ok()).for_each(|(id, report)| self.pass_on(id, report));
                let (output, pictures) =
                    output.unwrap_or_else(|| (ToolOutput::error("The call failed inside Reeve."), Vec::new()));
                self.conclude_call(call, output, &pictures)?;
            }
        }
        Ok(())
    }

    fn pass_on(&self, id: String, mut report: Report) {
        match &mut report {
            Report::Progress(text, _)
            | Report::Activity(Activity::Command { command: text } | Activity::Request { url: text, .. }) => {
                self.session.wire.keyring.scrub(text);
            }
            Report::Activity(Activity::Changes { diff }) => {
                self.session.wire.keyring.scrub(diff);
                *diff = text::head_and_tail(diff, DIFF_BYTES).into();
            }
            Report::Activity(_) => {}
        }
        (self.emit)(match report {
            Report::Progress(message, fraction) => Event::Progress { id, message, fraction },
            Report::Activity(activity) => Event::Activity { id, activity },
        });
    }

    fn conclude_call(&mut self, call: &ToolCall, output: ToolOutput, pictures: &[Picture]) -> Result<(), Failure> {
        let ToolOutput { mut text, mut title, is_error, observed, .. } = output;
        self.session.wire.keyring.scrub(&mut title);
        if self.session.wire.keyring.scrub(&mut text) {
            text += MASKED_NOTE;
        }
        // Some servers refuse an empty result.
        let text = if text.trim().is_empty() { "[No output.]".into() } else { text };
        if title.is_empty() {
            title = text::one_line(&format!("{}: {text}", call.name), TITLE_CHARACTERS);
        }
        // Models often give absolute paths, which people need not read.
        let title = title.replace(&format!(" {}/", self.session.briefer.gate.workspace().display()), " ");
        self.tally.changed_files.extend(observed.changed_files);
        for denial in observed.denials {
            (self.emit)(Event::Denied(denial.clone()));
            self.tally.denials.push(denial);
        }
        let (id, name) = (call.id.clone(), call.name.clone());
        let images = pictures.iter().map(|picture| Content::Image(picture.image.clone()));
        let content = [Content::Text(text.clone())].into_iter().chain(images).collect();
        let result = ToolResult { call_id: id.clone(), name: name.clone(), content, is_error };
        self.session
            .record_with(vec![Entry::ToolResult { result, title: title.clone(), seen: observed.seen }], pictures)?;
        (self.emit)(Event::ToolResult { id, name, is_error, text, title });
        Ok(())
    }

    fn pass_on_warnings(&self) {
        self.session
            .briefer
            .gate
            .take_warnings()
            .into_iter()
            .for_each(|message| (self.emit)(Event::Warning { message }));
    }

    fn finish(self, turn: &Turn, ending: Result<Ending, Failure>, was_cancelled: bool) -> TurnResult {
        self.pass_on_warnings();
        let Tally { has_begun, answer, spending, denials, changed_files } = self.tally;
        let (usage, cost) = (spending.usage, spending.cost().filter(|_| self.session.models.current().price.is_some()));
        let (status, limit, error) = match ending {
            Ok(Ending::Answered) => (Status::Done, None, None),
            Ok(Ending::Limit(limit)) => (Status::Limit, Some(limit), None),
            Ok(Ending::Stopped) if was_cancelled => (Status::Interrupted, None, None),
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
            (self.emit)(Event::Warning { message: failure.message });
        }
        let (session, changed_files) = (self.session.id().clone(), changed_files.into_iter().collect());
        TurnResult { session, status, text: answer, usage, cost, denials, changed_files, error, limit }
    }
}
