//! A request to the model, tried until it works or every model has failed.

mod body;
mod consultant;
mod link;
pub(crate) mod providers;
mod setback;

use std::time::Duration;

use reeve_runtime::Cure;
use reeve_store::Log;
use reeve_types::{Event, FailedRequest, Failure, FailureKind, Profile, Stop};

use self::body::Kept;
pub(crate) use self::consultant::{Advice, Consultant};
pub(crate) use self::link::Link;
use crate::conversation::Conversation;
use crate::reply::Draft;
use crate::{Emit, logging};

pub struct Models {
    /// The chosen one, then its fallbacks.
    links: Vec<Link>,
    current: usize,
}

/// Why there is no reply.
pub enum Halt {
    Failed(Failure),
    /// The model refuses its own earlier reasoning, and may answer once that is dropped.
    StaleReasoning,
    /// The request is too long.
    Overflow(Failure),
}

impl Models {
    pub fn new(chosen: Link, fallbacks: impl IntoIterator<Item = Link>) -> Self {
        Self { links: [chosen].into_iter().chain(fallbacks).collect(), current: 0 }
    }

    pub fn chosen(&self) -> &Profile {
        &self.links[0].profile
    }

    /// The one that gave the last reply, and gets the next request.
    pub fn current(&self) -> &Profile {
        &self.links[self.current].profile
    }

    pub fn all(&self) -> impl Iterator<Item = &Profile> {
        self.links.iter().map(|link| &link.profile)
    }

    /// A fallback serves for the rest of a turn, as going back and forth would lose each one's cache.
    pub fn begin_turn(&mut self) {
        self.current = 0;
        // It loads while the prompt is put together and logged.
        self.links[0].component.prepare_soon();
    }

    /// The next request is of another conversation.
    fn forget_requests(&mut self) {
        self.links.iter_mut().for_each(|link| link.kept = Kept::default());
    }

    /// Streams the next reply into `draft`, which keeps what came if the future is dropped. A
    /// request that is too long goes to a fallback only unless it `can_shrink`. `note` hears of each that fails.
    pub async fn reply(
        &mut self,
        conversation: &Conversation,
        log: &Log,
        draft: &mut Draft,
        emit: Emit<'_>,
        can_shrink: bool,
        note: &(dyn Fn(FailedRequest) + Sync),
    ) -> Result<Stop, Halt> {
        let mut retries = 0;
        loop {
            let next = self.links.get(self.current + 1).map(|link| link.profile.name.clone());
            let link = &mut self.links[self.current];
            draft.begin_attempt();
            let setback = match link.attempt(conversation, log, draft, emit).await {
                Ok(stop) => {
                    logging::note_request(&link.profile.name, draft, Ok(stop));
                    return Ok(stop);
                }
                Err(setback) => setback,
            };
            let mut failure = setback.describe(link);
            failure.is_transient = setback.cure() == Some(Cure::Waiting);
            logging::note_request(&link.profile.name, draft, Err(&failure));
            if let Some(timing) = draft.timing() {
                let (model, error) = (link.profile.name.clone(), failure.clone());
                note(FailedRequest { model, error, timing, usage: draft.usage, cost: draft.cost });
            }
            draft.discard();
            let (kind, reason, max_retries) = (failure.kind, failure.message.clone(), link.profile.max_retries);
            let retry = |attempt, delay: Duration, reason, fallback| {
                emit(Event::retry(attempt, max_retries, delay.as_millis() as u64, reason, fallback));
            };
            match (setback.cure(), setback.delay(retries).filter(|_| retries < max_retries)) {
                (Some(Cure::DroppingReasoning), _) if conversation.has_reasoning_of(&link.profile.name) => {
                    retry(0, Duration::ZERO, format!("{reason}; its earlier reasoning is dropped"), None);
                    return Err(Halt::StaleReasoning);
                }
                (Some(Cure::DroppingImages), _) if link.profile.vision && conversation.can_do_without_images() => {
                    link.profile.vision = false;
                    retry(0, Duration::ZERO, format!("{reason}; images are left out"), None);
                }
                _ if can_shrink && kind == FailureKind::ContextOverflow => {
                    return Err(Halt::Overflow(Failure::new(kind, reason)));
                }
                (_, Some(delay)) => {
                    retries += 1;
                    retry(retries, delay, reason, None);
                    if link.gate.access().is_some() {
                        tokio::time::sleep(delay).await;
                    }
                }
                _ if next.is_some() && kind != FailureKind::Storage => {
                    retry(0, Duration::ZERO, reason, next);
                    (self.current, retries) = (self.current + 1, 0);
                }
                _ => {
                    failure.message += &setback.advice(link);
                    return Err(Halt::Failed(failure));
                }
            }
        }
    }
}
