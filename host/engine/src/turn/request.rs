//! One step's request to the model, and the reply that is made of what comes back.

use std::sync::atomic::{AtomicBool, Ordering};

use reeve_types::{Entry, Event, Failure, Reply, ReplyPart, Stop, ToolCall};

use super::Run;
use crate::Session;
use crate::model::Halt;
use crate::reply::Draft;

impl Run<'_> {
    pub(super) async fn step(&mut self) -> Result<Reply, Failure> {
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
}
