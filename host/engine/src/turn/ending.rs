//! How a turn ends: the limits on it, its last words, and its result.

use reeve_types::{Entry, Event, Failure, Limit, ReplyPart, Status, TurnResult};

use super::checks::Checks;
use super::{Ending, Run, Tally};

impl Run<'_> {
    pub(super) fn limit_reached(&self) -> Option<Limit> {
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
    pub(super) async fn sum_up(&mut self, limit: Limit) -> Result<Ending, Failure> {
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

    pub(super) fn finish(mut self, ending: Result<Ending, Failure>, was_cancelled: bool) -> TurnResult {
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
