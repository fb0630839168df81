//! Putting a call's refusals and effects on record.

use std::sync::Arc;

use reeve_policy::Decision;
use reeve_types::{Activity, Decider, Denial, Digest, Effect, Entry, WorkMode};

use super::Pass;
use crate::audit::{Item, OpenRecord};
use crate::subject::Subject;
use crate::{Error, ErrorKind, Gate, Result};

/// A plugin must not fill the disk through the journal.
const MAX_JOURNALLED_EFFECTS: u32 = 1000;

impl Pass {
    pub(crate) fn refuse(&mut self, subject: &Subject, decision: &Decision) -> Error {
        let planning = (decision.by == Decider::Mode && self.gate.eldest().work_mode() == WorkMode::Plan).then(|| {
            Decision::deny(
                Decider::Mode,
                "the session is in plan mode, which is read-only. Put it in your plan instead",
            )
            .with_remedy("leave plan mode")
        });
        let reworded = self.gate.as_beyond_agent(decision, self.is_outside).or(planning);
        let decision = reworded.as_ref().unwrap_or(decision);
        let capability = subject.capability(&self.authority());
        if decision.by != Decider::Audit && self.audited.insert((subject.target(), capability.clone())) {
            // The refusal stands whether or not it can be recorded.
            let _ = self.gate.auditor.record(self.item(subject, &subject.target(), decision), "denied");
        }
        let denial = Denial::new(
            self.caller.call_id.clone(),
            self.caller.actor.name.clone(),
            capability,
            decision.by,
            decision.source.clone(),
            decision.remedy.clone(),
        );
        self.note_denial(denial);
        Error::new(
            ErrorKind::Denied,
            format!("Not allowed to {}: {}.", subject.action(), decision.reason.trim_end_matches('.')),
        )
    }

    /// Audits an effect that changes nothing, before the plugin has its result.
    pub(crate) fn record(&mut self, subject: &Subject, decision: &Decision, outcome: &str) -> Result<()> {
        let key = (subject.target(), outcome.to_owned());
        if !self.audited.contains(&key) {
            let recorded = self.gate.auditor.record(self.item(subject, &key.0, decision), outcome);
            recorded.map_err(|problem| self.unaudited(subject, problem))?;
            self.audited.insert(key);
        }
        Ok(())
    }

    /// Commits the audit records, the intent and its snapshots. An effect that cannot be recorded
    /// does not happen.
    pub(crate) fn journal(
        &mut self,
        cleared: &[(&Subject, Decision)],
        effect: Effect,
        snapshots: Vec<(&Digest, &[u8])>,
    ) -> Result<Journalled> {
        self.count_effect()?;
        let mut records = Vec::new();
        for (subject, decision) in cleared {
            let begun = self.gate.auditor.begin(self.item(subject, &subject.target(), decision));
            records.push(begun.map_err(|problem| self.unaudited(subject, problem))?);
        }
        if self.is_for_program() || !self.is_journalled {
            return Ok(Journalled { gate: self.gate.clone(), intent: None, records });
        }
        self.report(|| match &effect {
            Effect::Command { command, .. } => Some(Activity::command(command.clone())),
            Effect::Request { method, url } => Some(Activity::request(method.clone(), url.clone())),
            Effect::Files(_) => None,
        });
        let entry =
            Entry::Intent { call_id: self.caller.call_id.clone(), plugin: self.caller.actor.name.clone(), effect };
        match self.gate.journal().append_with(&[entry], snapshots) {
            Ok(intent) => Ok(Journalled { gate: self.gate.clone(), intent: Some(intent), records }),
            Err(error) => {
                records.into_iter().for_each(|record| record.conclude("failed"));
                Err(Error::new(ErrorKind::Io, format!("Nothing was done, as it could not be recorded: {error}.")))
            }
        }
    }

    pub(crate) fn count_effect(&mut self) -> Result<()> {
        self.effects += 1;
        if self.effects > MAX_JOURNALLED_EFFECTS {
            return Err(Error::invalid(format!("One call may have at most {MAX_JOURNALLED_EFFECTS} effects.")));
        }
        Ok(())
    }

    fn item<'a>(&'a self, subject: &Subject, target: &'a str, decision: &'a Decision) -> Item<'a> {
        Item {
            actor: (self.users_authority.is_none() || self.is_for_program()).then_some(&self.caller.actor),
            capability: subject.capability(&self.authority()),
            target,
            decision,
        }
    }

    fn unaudited(&mut self, subject: &Subject, problem: String) -> Error {
        self.refuse(subject, &Decision::deny(Decider::Audit, "it could not be put on record").with_remedy(problem))
    }
}

/// An effect whose outcome is still to be recorded.
pub(crate) struct Journalled {
    gate: Arc<Gate>,
    intent: Option<u64>,
    records: Vec<OpenRecord>,
}

impl Journalled {
    pub(crate) fn conclude(self, outcome: String) {
        self.records.into_iter().for_each(|record| record.conclude(&outcome));
        // The effect has happened. If the log has failed, saving the call's result will say so.
        let _ = self.intent.map(|intent| self.gate.journal().append(&[Entry::Outcome { intent, outcome }]));
    }
}
