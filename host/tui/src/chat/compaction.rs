//! Compacting between turns: when the user asks, and when they have been away.

use reeve_engine::{Compaction, CompactionMethod};

use super::{Chat, Outcome, Work};
use crate::Ending;
use crate::message::Message;
use crate::words::{self, t};

impl Chat {
    pub fn compact(&mut self, focus: &str) -> Outcome {
        let mut session = self.session.take().ok_or_else(|| t!("command.busy"))?;
        let (cancel, focus) = (self.work.insert(Work::new(None)).cancel.clone(), focus.to_owned());
        let (events, post) = (self.in_order.clone(), self.in_order.clone());
        let running = tokio::spawn(async move {
            let compacted = session.compact(&focus, |event| events.send(Message::Event(event)), cancel).await;
            (session, compacted)
        });
        tokio::spawn(async move {
            let ended = running.await;
            post.then(|chat| {
                let Ok((session, compacted)) = ended else {
                    return (chat.work, chat.ending) = (None, Some(Ending::Failed));
                };
                chat.session = Some(session);
                match &compacted {
                    Ok(Some(_)) | Err(_) => {}
                    Ok(None) if chat.work.as_ref().is_some_and(|work| work.cancel.is_cancelled()) => {
                        chat.transcript.warn(&t!("turn.stopped"))
                    }
                    Ok(None) => chat.transcript.say(&t!("context.nothing")),
                }
                chat.report(compacted.map(drop).map_err(|failure| failure.message));
                // What waits is as good with the whole conversation.
                chat.go_on(true);
            });
        });
        Ok(())
    }

    /// Then the summary is read from the provider's cache, and the user does not wait for it.
    pub(super) fn compact_when_idle(&mut self) {
        let Some(wait) = self.session.as_ref().and_then(|session| session.idle_compaction()) else { return };
        let progress = |chat: &Self| (chat.controls.id().clone(), chat.controls.totals().requests);
        let (since, post) = (progress(self), self.post.clone());
        tokio::spawn(async move {
            tokio::time::sleep(wait).await;
            post.then(move |chat| {
                if progress(chat) == since && chat.work.is_none() && chat.picker.is_none() && chat.ending.is_none() {
                    chat.transcript.set_cause(None);
                    let outcome = chat.compact("");
                    chat.report(outcome);
                }
            });
        });
    }

    pub(super) fn note_compaction(&mut self, compaction: Compaction) {
        let key = if compaction.method == CompactionMethod::Fold { "context.folded" } else { "context.compacted" };
        let [before, after] = [compaction.tokens_before, compaction.tokens_after].map(words::count);
        self.transcript.note(&t!(key, before = before, after = after));
    }
}
