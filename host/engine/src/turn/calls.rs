//! Running the calls of one reply.

use std::sync::Arc;

use futures_util::future::OptionFuture;
use futures_util::{StreamExt, stream};
use reeve_runtime::ObservedCall;
use reeve_types::{
    Activity, Content, Entry, Event, Failure, RanCommand, Report, Source, Timing, ToolCall, ToolOutput, ToolResult,
    text,
};
use serde_json::Value;
use tokio::sync::watch::Receiver;
use tracing::Instrument;

use super::Run;
use crate::conversation::tokens;
use crate::picture::{self, Picture};
use crate::stopwatch::Stopwatch;
use crate::toolbox::MASKED_NOTE;

const MAX_PARALLEL_CALLS: usize = 8;
const TITLE_CHARACTERS: usize = 200;
/// Nobody reads more of a change that is already made.
const DIFF_BYTES: usize = 256 << 10;
/// Rules are shown every call of a turn, and need no file's content.
const OBSERVED_ARGUMENT_BYTES: usize = 16 << 10;

impl Run<'_> {
    /// Neighbours that only read, or only delegate, run together, and any other call alone. Every call gets a
    /// result, in call order, even once the turn is stopped.
    pub(super) async fn run_calls(&mut self, calls: &[ToolCall]) -> Result<(), Failure> {
        let (toolbox, emit, stop) = (self.session.toolbox.clone(), self.emit, self.clock.stop_work.clone());
        let can_see = self.session.models.current().vision;
        self.tally.result_tokens = self.session.room_for_results();
        let (sender, mut reports) = tokio::sync::mpsc::unbounded_channel();
        let start = |call: ToolCall| {
            let arguments =
                serde_json::from_str(&call.arguments).unwrap_or_else(|_| Value::from(call.arguments.as_str()));
            emit(Event::tool_call(call.id.clone(), call.name.clone(), arguments));
            let (toolbox, stop, sender, id) = (toolbox.clone(), stop.clone(), sender.clone(), call.id.clone());
            let reporter = Arc::new(move |report| drop(sender.send((id.clone(), report))));
            let work = async move {
                let stopwatch = Stopwatch::start();
                let (ran, output) = toolbox.call(call, reporter, stop).await;
                (ran, picture::take_from(output, can_see).await, Some(stopwatch.timing()))
            };
            tokio::spawn(work.in_current_span())
        };
        let batches: Vec<&[ToolCall]> = calls.chunk_by(|one, next| toolbox.go_together(one, next)).collect();
        let mut changes = self.team.as_ref().map(|team| team.changes());
        for batch in batches {
            let mut outputs = stream::iter(batch.to_vec()).map(start).buffered(MAX_PARALLEL_CALLS);
            for call in batch {
                let output = loop {
                    tokio::select! {
                        biased;
                        Some((id, report)) = reports.recv() => self.pass_on(id, report),
                        Some(Ok(())) = OptionFuture::from(changes.as_mut().map(Receiver::changed)) => self.take_tidings()?,
                        output = outputs.next() => break output.and_then(Result::ok),
                    }
                };
                std::iter::from_fn(|| reports.try_recv().ok()).for_each(|(id, report)| self.pass_on(id, report));
                let (ran, (output, pictures), timing) = output.unwrap_or_else(|| {
                    (call.clone(), (ToolOutput::error("The call failed inside Reeve."), Vec::new()), None)
                });
                self.conclude_call(call, ran, output, &pictures, timing).await?;
            }
        }
        let rules = self.session.deeper_rules(&std::mem::take(&mut self.tally.touched), emit);
        rules.map(|rules| self.session.record(vec![rules])).transpose()?;
        let warning = self.tally.repeats.end_step();
        warning.map_or(Ok(()), |warning| {
            self.warn("the model is repeating the same calls, and has been told so");
            self.tell(warning)
        })
    }

    /// A task counts where it started, as it has seen no later change.
    pub(super) fn note_exit(&mut self, ended: RanCommand) {
        let mut earlier = self.tally.calls.iter_mut().flat_map(|call| &mut call.commands);
        if let Some(started) = earlier.rfind(|command| command.text == ended.text && command.exit_code.is_none()) {
            *started = ended;
        }
    }

    fn pass_on(&self, id: String, mut report: Report) {
        match &mut report {
            Report::Progress(text, _)
            | Report::Activity(Activity::Command { command: text, .. } | Activity::Request { url: text, .. }) => {
                self.session.wire.keyring.scrub(text);
            }
            Report::Activity(Activity::Changes { diff, .. }) => {
                self.session.wire.keyring.scrub(diff);
                *diff = text::head_and_tail(diff, DIFF_BYTES).into();
            }
            Report::Activity(_) => {}
        }
        (self.emit)(match report {
            Report::Progress(message, fraction) => Event::progress(id, message, fraction),
            Report::Activity(activity) => Event::activity(id, activity),
        });
    }

    /// `ran` is the call that did the work, to which `call` may have handed over.
    async fn conclude_call(
        &mut self,
        call: &ToolCall,
        mut ran: ToolCall,
        ToolOutput { mut text, mut title, is_error, mut observed, .. }: ToolOutput,
        pictures: &[Picture],
        timing: Option<Timing>,
    ) -> Result<(), Failure> {
        let keyring = &self.session.wire.keyring;
        keyring.scrub(&mut title);
        observed
            .commands
            .iter_mut()
            .chain(&mut observed.followed)
            .for_each(|command| _ = keyring.scrub(&mut command.text));
        if keyring.scrub(&mut text) {
            text += MASKED_NOTE;
        }
        if self.session.engine.config.guards_loops() {
            self.tally.repeats.note(&ran, &text, &observed);
        }
        // Some servers refuse an empty result.
        let text = if text.trim().is_empty() { "[No output.]".into() } else { text };
        if title.is_empty() {
            title = text::one_line(&format!("{}: {text}", ran.name), TITLE_CHARACTERS);
        }
        // Models often give absolute paths, which people need not read.
        let title = title.replace(&format!(" {}/", self.gate.workspace().display()), " ");
        self.tally.changed_files.extend(observed.changed_files.iter().cloned());
        self.note_denials(observed.denials);
        self.tally.touched.append(&mut observed.touched);
        let is_read = !is_error && self.session.toolbox.is_parallel(&ran);
        let memories = (!observed.memories.is_empty()).then_some(Source::Memory(observed.memories));
        let source =
            memories.or(observed.has_read_history.then_some(Source::History)).or(is_read.then_some(Source::Files));
        if ran.arguments.len() > OBSERVED_ARGUMENT_BYTES || !matches!(ran.arguments.parse(), Ok(Value::Object(_))) {
            ran.arguments = "{}".into();
        }
        let other_tool = (ran.name != call.name).then(|| ran.name.clone());
        let (changed_files, commands) = (observed.changed_files, [&observed.commands[..], &observed.followed].concat());
        let ran = ObservedCall { name: ran.name, arguments: ran.arguments, is_error, changed_files, commands };
        let text = self.fit_for_model(&call.id, &ran, text).await?;
        self.tally.result_tokens = self.tally.result_tokens.map(|room| room.saturating_sub(tokens(&text)));
        self.tally.calls.push(ObservedCall { commands: observed.commands, ..ran });
        observed.followed.into_iter().for_each(|command| self.note_exit(command));

        let (id, name) = (call.id.clone(), call.name.clone());
        let images = pictures.iter().map(|picture| Content::Image(picture.image.clone()));
        let content = [Content::Text(text.clone())].into_iter().chain(images).collect();
        let result = ToolResult { call_id: id.clone(), name: name.clone(), content, is_error };
        self.session.record_with(
            vec![Entry::ToolResult {
                result,
                title: title.clone(),
                seen: observed.seen,
                source,
                ran: other_tool,
                timing,
            }],
            pictures,
        )?;
        (self.emit)(Event::tool_result(id, name, is_error, text, title));
        self.pass_on_agenda()
    }
}
