//! What a turn does about its sub-agents.

use std::time::Duration;

use reeve_runtime::ObservedCall;
use reeve_types::{Agent, Entry, Event, Failure};

use super::checks::{ANSWER_AGAIN, Verdict};
use super::{Ending, Run};
use crate::agents::Tidings;
use crate::toolbox::Role;

/// How often a turn that waits looks for a message from the user.
const GLANCE: Duration = Duration::from_millis(100);

impl Run<'_> {
    pub(super) fn take_tidings(&mut self) -> Result<(), Failure> {
        let Tidings { events, spent, changed_files } =
            self.team.as_ref().map(|team| team.take_tidings()).unwrap_or_default();
        for event in events {
            match event {
                // `agent-N/CALL` is in that sub-agent's log.
                Event::Denied(denial) if denial.id.contains('/') => self.pass_on_denials(vec![denial]),
                Event::Denied(denial) => self.note_denials(vec![denial]),
                other => (self.emit)(other),
            }
        }
        if !changed_files.is_empty() {
            self.tally.changed_files.extend(changed_files.iter().cloned());
            // Nudge rules and `--verify` go by the turn's calls.
            let name = self.session.toolbox.with_role(Role::Agent).map(|tool| tool.spec.name.clone());
            let (name, arguments) = (name.unwrap_or_default(), "{}".into());
            self.tally.calls.push(ObservedCall { name, arguments, changed_files, ..ObservedCall::default() });
        }
        for entry in &spent {
            if let Entry::Consultation { usage, cost, .. } = entry {
                self.tally.spending.add_delegated(*usage, *cost);
                self.charge_goal(usage.input.saturating_sub(usage.cached).saturating_add(usage.output));
                (self.emit)(Event::Usage(self.tally.spending.usage));
            }
        }
        if spent.is_empty() { Ok(()) } else { self.session.record(spent) }
    }

    /// Before each step.
    pub(super) async fn tell_of_agents(&mut self) -> Result<(), Failure> {
        let Some(team) = self.team.clone() else { return Ok(()) };
        team.take_seat().await;
        // First, so that whatever these have spent is among the tidings.
        let reports = team.take_reports();
        self.take_tidings()?;
        for (Agent { number, kind, status, title, .. }, report) in reports {
            let call = ObservedCall { arguments: "{}".into(), ..ObservedCall::default() };
            let report = self
                .fit_for_model(&format!("agent-{number}"), &call, report)
                .await?
                .replace("</report>", "<\\/report>");
            self.tell(format!("Agent {number} ({kind}, {status}) has ended: {title}\n<report>\n{report}\n</report>"))?;
        }
        Ok(())
    }

    /// An answer is not the last while a sub-agent has yet to report.
    pub(super) async fn check_agents(&mut self) -> Result<Verdict, Failure> {
        let Some(team) = self.team.clone().filter(|team| team.is_working() || team.has_reports()) else {
            return Ok(Verdict::Pass);
        };
        let mut changes = team.changes();
        while team.is_working() && self.turn.steering.is_empty() && self.limit_reached().is_none() {
            team.leave_seat();
            let _ = tokio::time::timeout(GLANCE, changes.changed()).await;
            self.take_tidings()?;
        }
        if self.clock.stop.is_cancelled() {
            return Ok(Verdict::End(Ending::Stopped));
        }
        Ok(Verdict::SendBack(match team.is_working() {
            true => "Your sub-agents are still working.".into(),
            false => format!("Your sub-agents have ended. Take their reports into account.{ANSWER_AGAIN}"),
        }))
    }

    pub(super) async fn end_agents(&mut self) -> Result<(), Failure> {
        let Some(team) = self.team.clone() else { return Ok(()) };
        team.disband().await;
        // For the next turn, as they may have changed files.
        self.tell_of_agents().await
    }
}
