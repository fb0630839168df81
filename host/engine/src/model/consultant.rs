//! Requests that are no step of a turn.

use std::sync::Arc;

use reeve_config::Wanted;
use reeve_gate::Wire;
use reeve_store::Log;
use reeve_types::{Entry, Failure, FailureKind, Profile, ReplyPart, Stop};
use tracing::Instrument;

use super::{Halt, Models};
use crate::conversation::Conversation;
use crate::reply::Draft;
use crate::spending::Spending;
use crate::stopwatch::Stopwatch;
use crate::{Error, Session};

/// Taken for a model whose window is not known. Few have less.
const ASSUMED_WINDOW: u64 = 32_000;
/// At three bytes a token, this leaves a third of the window for the answer and for error.
const PROMPT_BYTES_FOR_A_TOKEN: u64 = 2;

pub struct Consultant {
    models: Models,
    log: Arc<Log>,
    wire: Arc<Wire>,
}

pub struct Advice {
    /// Never empty, nor cut short.
    pub text: Result<String, Failure>,
    /// For the log, if the server said what was used.
    pub entry: Option<Entry>,
}

impl Session {
    /// With `None`, the model that the session is using.
    pub(crate) fn consultant(&self, wanted: Option<Wanted>) -> Result<Consultant, Error> {
        let models = match (self.engine.is_replaying(), wanted) {
            (true, _) => self.find_models(self.roster.clone(), None)?,
            (false, wanted) => {
                let wanted = wanted.unwrap_or_else(|| Wanted::Model(self.models.current().name.clone()));
                Models::new(self.providers(self.roster.clone(), self.model_config.as_deref()).link(&wanted)?, [])
            }
        };
        Ok(Consultant { models, log: self.log.clone(), wire: self.wire.clone() })
    }
}

impl Consultant {
    pub fn profile(&self) -> &Profile {
        self.models.chosen()
    }

    /// How many bytes of prompt fit.
    pub fn room(&self) -> usize {
        let window = self.profile().context_window.unwrap_or(ASSUMED_WINDOW);
        window.saturating_mul(PROMPT_BYTES_FOR_A_TOKEN).try_into().unwrap_or(usize::MAX)
    }

    pub async fn ask(&mut self, purpose: &str, system: &str, prompt: String) -> Advice {
        self.answer(purpose, &Conversation::apart(system).asking(prompt)).await
    }

    pub async fn answer(&mut self, purpose: &str, conversation: &Conversation) -> Advice {
        self.models.forget_requests();
        let (mut draft, mut spending, stopwatch) = (Draft::default(), Spending::default(), Stopwatch::start());
        let span = tracing::error_span!("consultation", session = %self.wire.session, purpose);
        let streamed =
            self.models.reply(conversation, &self.log, &mut draft, &|_| {}, false, &|_| {}).instrument(span).await;
        let Draft { parts, usage, cost, wasted, .. } = draft;
        wasted.into_iter().chain(usage.map(|usage| (usage, cost))).for_each(|(usage, cost)| spending.add(usage, cost));
        let (model, usage) = (self.models.current().name.clone(), spending.usage);

        let texts = parts.iter().filter_map(|part| if let ReplyPart::Text(text) = part { Some(&**text) } else { None });
        let mut text = texts.collect::<String>().trim().to_owned();
        self.wire.keyring.scrub(&mut text);
        let has_call = parts.iter().any(|part| matches!(part, ReplyPart::ToolCall(_)));
        let unfit = |kind, why: &str| Err(Failure::new(kind, format!("{model} {why}")));
        let text = match streamed {
            Err(Halt::Failed(failure) | Halt::Overflow(failure)) => Err(failure),
            Err(Halt::StaleReasoning) => unfit(FailureKind::Unsupported, "refused its earlier reasoning"),
            Ok(Stop::Refusal) => unfit(FailureKind::Refusal, "declined to answer"),
            Ok(Stop::Length) => unfit(FailureKind::Unsupported, "reached its length limit"),
            Ok(_) if has_call => unfit(FailureKind::Unsupported, "called a tool instead"),
            Ok(_) if text.is_empty() => unfit(FailureKind::Provider, "gave an empty answer"),
            Ok(_) => Ok(text),
        };
        let (cost, timing) = (spending.cost(), Some(stopwatch.timing()));
        let entry = Entry::Consultation { purpose: purpose.into(), model, usage, cost, timing };
        Advice { text, entry: (usage.input > 0 || usage.output > 0).then_some(entry) }
    }
}
