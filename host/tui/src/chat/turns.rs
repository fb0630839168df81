//! Sending: turns, steering and the queue.

use std::collections::VecDeque;
use std::time::Instant;

use reeve_engine::{CancellationToken, Event, Limit, Session, Status, Steering, Turn, TurnResult};

use super::{Chat, Errand, Outcome, tasks};
use crate::Ending;
use crate::commands::{self, Meaning};
use crate::composer::{Chip, Content, Draft};
use crate::message::Message;
use crate::words::t;

/// A turn, a compaction, or a command of the user's own.
pub struct Work {
    pub started: Instant,
    pub cancel: CancellationToken,
    pub is_review: bool,
    pub is_compacting: bool,
    /// Only a turn has it.
    steering: Option<Steering>,
    /// What is to steer the turn and has not yet, each with its prompt as the engine will give it.
    pub steered: Vec<(Draft, String)>,
}

impl Work {
    pub(super) fn new(steering: Option<Steering>) -> Self {
        Self {
            started: Instant::now(),
            cancel: CancellationToken::new(),
            is_review: false,
            is_compacting: false,
            steering,
            steered: Vec::new(),
        }
    }

    pub fn can_be_steered(&self) -> bool {
        self.steering.is_some() && !self.cancel.is_cancelled()
    }

    pub(super) fn take_steered(&mut self, prompt: &str) -> Option<Draft> {
        self.steered.extract_if(.., |(_, own)| own == prompt).next().map(|(draft, _)| draft)
    }
}

impl Chat {
    /// Sends, steers or runs it, whichever it asks for. What cannot be goes back to the composer.
    pub fn submit(&mut self, draft: Draft) {
        let typed = draft.typed();
        if typed.trim().is_empty() && draft.chips().next().is_none() {
            return;
        }
        self.errands.push(Errand::Follow);
        self.has_failed = false;
        self.transcript.set_cause(None);
        let meaning = commands::meaning(&typed);
        let is_order = matches!(meaning, Meaning::Command { name, .. } if commands::may_start_turn(name));
        if meaning != Meaning::Message && !is_order {
            draft.chips().for_each(|chip| self.composer.attach(chip.clone()));
        }
        let outcome = match meaning {
            // It may well have been meant as a message.
            Meaning::Command { name, rest }
                if !rest.is_empty()
                    && let Err(problem) = commands::find(name) =>
            {
                self.give_back(&Draft::of(&typed));
                Err(problem)
            }
            Meaning::Command { name, rest } => {
                // A setting may be a secret.
                let shown = if name.eq_ignore_ascii_case("config") { "/config" } else { typed.trim() };
                self.transcript.set_cause(self.has_screen().then(|| self.controls.without_keys(shown)));
                if is_order { self.run_order(name, rest, draft) } else { commands::run(self, name, rest) }
            }
            Meaning::Shell { .. } if self.work.is_some() => {
                self.queue.push_back(Draft::of(&typed));
                Ok(())
            }
            Meaning::Shell { script, is_attached } => self.run_own(script, is_attached),
            Meaning::Message => self.send(&draft).inspect_err(|_| self.give_back(&draft)),
        };
        self.report(outcome);
    }

    fn give_back(&mut self, draft: &Draft) {
        if self.has_screen() {
            self.composer.restore(draft);
        }
    }

    pub(super) fn send_first(&mut self) {
        let first = &mut self.launch.first;
        let (prompt, attachments) = (std::mem::take(&mut first.prompt), std::mem::take(&mut first.attachments));
        self.composer.editor.set(&crate::composer::clean(&prompt));
        for attachment in attachments {
            self.composer.attach(Chip { label: attachment.name().into(), content: Content::Attachment(attachment) });
        }
        if !prompt.trim().is_empty() {
            let draft = self.composer.take();
            self.jobs += 1;
            // After any earlier exchange has been shown.
            self.in_order.then(|chat| {
                chat.jobs -= 1;
                chat.submit(draft);
            });
        }
    }

    fn send(&mut self, draft: &Draft) -> Outcome {
        if self.work.as_ref().is_some_and(|work| !work.can_be_steered()) {
            self.queue.push_back(draft.clone());
            return Ok(());
        }
        let (turn, problems) = self.turn_of(draft.prompt(), draft);
        if turn.prompt.is_empty() {
            return Err(t!("turn.no_words"));
        }
        if let Some(Work { steering: Some(steering), steered, .. }) = &mut self.work {
            steered.push((draft.clone(), self.controls.without_keys(&turn.prompt)));
            steering.push(turn);
        } else {
            self.idle_session()?.check(&turn).map_err(|error| error.to_string())?;
            self.start(turn, &draft.shown());
        }
        problems.iter().for_each(|problem| self.transcript.warn(problem));
        Ok(())
    }

    /// With the draft's attachments, and why any file that it mentions is not among them.
    pub(super) fn turn_of(&self, prompt: String, draft: &Draft) -> (Turn, Vec<String>) {
        let (mut turn, (mentioned, problems)) = (self.launch.first.clone(), self.mentioned(&draft.typed()));
        (turn.prompt, turn.attachments) = (prompt, [draft.attachments(), mentioned].concat());
        (turn.steering, turn.is_read_only) = (Steering::default(), false);
        (turn, problems)
    }

    pub(super) fn start(&mut self, turn: Turn, shown: &str) {
        let Some(mut session) = self.session.take() else { return };
        if self.has_screen() {
            self.show_prompt(shown);
        }
        let work = self.work.insert(Work { is_review: turn.is_read_only, ..Work::new(Some(turn.steering.clone())) });
        let (cancel, events, post) = (work.cancel.clone(), self.in_order.clone(), self.in_order.clone());
        let controls = self.controls.clone();
        let on_event = move |event| {
            if let Event::ToolResult { .. } = event {
                tasks::leave_ended_to_turn(&controls, &events);
            }
            events.send(Message::Event(event));
        };
        let running = tokio::spawn(async move {
            let result = session.run(turn, on_event, cancel).await;
            (session, result)
        });
        tokio::spawn(async move {
            let ended = running.await;
            post.then(|chat| match ended {
                Ok((session, result)) => chat.conclude(session, &result),
                Err(_) => (chat.work, chat.ending) = (None, Some(Ending::Failed)),
            });
        });
    }

    fn conclude(&mut self, session: Session, result: &TurnResult) {
        self.session = Some(session);
        self.end_live();
        match (result.status, result.limit) {
            (Status::Done, _) => {}
            (Status::Interrupted, _) => self.transcript.warn(&t!("turn.stopped")),
            (_, Some(Limit::Steps)) => self.transcript.warn(&t!("turn.steps", n = self.launch.first.max_steps)),
            (_, Some(Limit::Length)) => self.transcript.warn(&t!("turn.length")),
            (_, Some(Limit::NoAnswer)) => self.transcript.warn(&t!("turn.no_answer")),
            (_, Some(Limit::Loop)) => self.transcript.warn(&t!("turn.loop")),
            (_, Some(Limit::Goal)) => self.transcript.warn(&t!("turn.goal")),
            (_, Some(Limit::Time)) => self.transcript.warn(&t!("turn.time")),
            (_, Some(_)) => self.transcript.warn(&t!("turn.limit")),
            _ => result.error.iter().for_each(|error| self.transcript.error(&error.message)),
        }
        self.look_at_tasks();
        self.distill(reeve_engine::admin::Chore::AfterReply);
        self.has_failed = result.status != Status::Done;
        self.compact_when_idle();
        self.go_on(result.status == Status::Done);
    }

    /// After work that went well, what waits is sent. Otherwise it may no longer apply, and is given back.
    pub(super) fn go_on(&mut self, went_well: bool) {
        let Some(work) = self.work.take() else { return };
        self.completion.forget_files();
        work.steered.into_iter().rev().for_each(|(draft, _)| self.queue.push_front(draft));
        if (!went_well || work.cancel.is_cancelled()) && !self.queue.is_empty() {
            if self.has_screen() && self.take_back_messages() {
                self.transcript.note(&t!("turn.given_back"));
            }
            for command in std::mem::take(&mut self.queue) {
                self.transcript.note(&t!("turn.not_run", command = self.controls.without_keys(&command.shown())));
            }
        }
        self.send_queued();
    }

    /// Moves the queue's messages to the draft, and says whether there were any. A command
    /// stays, as it would take the lines after it for its own.
    pub fn take_back_messages(&mut self) -> bool {
        let (messages, commands): (VecDeque<_>, _) = self.queue.drain(..).partition(Draft::is_message);
        self.queue = commands;
        messages.iter().rev().for_each(|draft| self.composer.restore(draft));
        !messages.is_empty()
    }

    /// What is picked may need the session, so the queue waits for that.
    pub(super) fn send_queued(&mut self) {
        while self.work.is_none()
            && self.picker.is_none()
            && self.ending.is_none()
            && let Some(next) = self.queue.pop_front()
        {
            self.submit(next);
        }
    }

    pub fn stop(&mut self) {
        self.work.iter().for_each(|work| work.cancel.cancel());
    }
}
