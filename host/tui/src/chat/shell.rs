//! The user's own commands, which begin with `!`.

use reeve_engine::{Activity, Attachment, Event};

use super::{Chat, Outcome, Work};
use crate::cards::Call;
use crate::composer::{Chip, Content};
use crate::message::Message;
use crate::transcript::Kind;
use crate::words::t;

const OWN_CALL: &str = "!";

impl Chat {
    pub(super) fn run_own(&mut self, script: &str, is_attached: bool) -> Outcome {
        if script.is_empty() {
            return Err(t!("shell.empty"));
        }
        let mut call = Call::new(OWN_CALL.into(), "", &serde_json::Value::Null);
        call.note(Activity::command(self.controls.without_keys(script)));
        self.live.calls.push(call);
        let (script, controls, post) = (script.to_owned(), self.controls.clone(), self.in_order.clone());
        let (cancel, events) = (self.work.insert(Work::new(None)).cancel.clone(), post.clone());
        tokio::spawn(async move {
            let report = move |activity| events.send(Message::Event(Event::activity(OWN_CALL.into(), activity)));
            let ran = controls.run_own(&script, report, cancel).await;
            drop(controls);
            post.then(move |chat| chat.conclude_own(ran.map_err(|error| error.to_string()), is_attached));
        });
        Ok(())
    }

    fn conclude_own(&mut self, outcome: Outcome, is_attached: bool) {
        if let Some((card, text)) = self.live.call(OWN_CALL).filter(|_| outcome.is_ok()).map(|call| call.finished_own())
        {
            self.transcript.add(Kind::Answer, [card, Vec::new()]);
            if is_attached {
                let label =
                    t!("chip.output", command = text.lines().next().unwrap_or_default().trim_start_matches("$ "));
                let content = Content::Attachment(Attachment::new("a command that the user ran", text));
                self.composer.attach(Chip { label, content });
            }
        }
        self.has_failed = self.live.call(OWN_CALL).is_some_and(|call| call.has_failed());
        self.end_live();
        self.go_on(outcome.is_ok());
        self.report(outcome);
    }
}
