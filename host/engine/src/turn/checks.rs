//! What stands between an answer and the end of the turn.

use std::collections::HashMap;

use reeve_gate::{Exit, Verified};
use reeve_runtime::{ObservedCall, ObservedTurn};
use reeve_types::{Check, CheckOutcome, Entry, Event, Failure, RanCommand, Status, StepStatus, Timing};

use super::{Ending, Run};
use crate::Turn;
use crate::stopwatch::Stopwatch;

/// Only the last reply reaches a script.
pub const ANSWER_AGAIN: &str = "\nThen give your whole final answer again, as it replaces the last.";
const SCHEMA_ROUNDS: u32 = 1;

/// How often each has sent the model back.
#[derive(Default)]
pub struct Checks {
    pub task_rounds: u32,
    pub letter_rounds: u32,
    pub last_task_asked_about: u32,
    /// By rule. `None` is the round that rules share.
    nudges: HashMap<Option<String>, u32>,
    pub verify: Option<CheckOutcome>,
    /// How many calls the turn had made when the work was last verified.
    verified_at: usize,
    pub output_schema: Option<CheckOutcome>,
}

impl Checks {
    pub fn of(turn: &Turn) -> Self {
        let (verify, output_schema) = (turn.verify.is_some(), turn.output_schema.is_some());
        Self {
            verify: verify.then(CheckOutcome::default),
            output_schema: output_schema.then(CheckOutcome::default),
            ..Self::default()
        }
    }
}

pub enum Verdict {
    Pass,
    /// With these words.
    SendBack(String),
    End(Ending),
}

impl Run<'_> {
    /// `None` if the model is sent back.
    pub(super) async fn check_answer(&mut self) -> Result<Option<Ending>, Failure> {
        let mut verdict = self.check_agents().await?;
        if let Verdict::Pass = verdict {
            verdict = self.check_letters()?;
        }
        if let Verdict::Pass = verdict {
            verdict = self.check_tasks().await;
        }
        if let Verdict::Pass = verdict {
            verdict = self.check_goal()?;
        }
        if let Verdict::Pass = verdict {
            verdict = if self.turn.verify.is_some() { self.verify().await? } else { self.nudge().await };
        }
        if let Verdict::Pass = verdict {
            verdict = self.check_schema();
        }
        match verdict {
            Verdict::Pass => Ok(Some(Ending::Answered)),
            Verdict::SendBack(notice) => self.tell(notice).map(|()| None),
            Verdict::End(ending) => Ok(Some(ending)),
        }
    }

    async fn nudge(&mut self) -> Verdict {
        let (agenda, rulebook, authority) =
            (self.gate.agenda(), self.session.rulebook.clone(), self.gate.standing_authority());
        // A plan of an earlier turn says nothing about the answer to a question.
        let is_plan_at_work = self.tally.has_planned || !self.tally.changed_files.is_empty();
        let open = agenda.plan.into_iter().filter(|step| is_plan_at_work && step.status != StepStatus::Completed);
        let turn = ObservedTurn {
            answer: self.tally.answer.clone(),
            calls: self.tally.calls.clone(),
            open_steps: open.map(|step| step.text).collect(),
            mode: agenda.mode,
            can_run: self.session.toolbox.shell().is_some(),
        };
        let objections = self.clock.stop.run_until_cancelled(rulebook.objections(&authority, &turn, self.emit)).await;

        let may_send_back = self.turn.is_unattended && self.limit_reached().is_none();
        let (used, mut sent) = (self.checks.nudges.clone(), Vec::new());
        for (rule, evidence) in objections.unwrap_or_default() {
            let allowance = rule.manifest.rounds.map(|_| rule.name.clone());
            let rounds = used.get(&allowance).copied().unwrap_or(0);
            let sent_back = may_send_back && rounds < rule.manifest.rounds.unwrap_or(1);
            if sent_back {
                self.checks.nudges.insert(allowance, rounds + 1);
                sent.push(evidence.clone());
            }
            let stored = self.session.wire.keyring.redact(&evidence);
            self.note(&[Entry::Nudge { rule: rule.name.clone(), evidence: stored, sent_back }]);
            (self.emit)(Event::nudge(rule.name.clone(), evidence, sent_back));
        }
        if sent.is_empty() { Verdict::Pass } else { Verdict::SendBack(sent.join("\n\n") + ANSWER_AGAIN) }
    }

    async fn verify(&mut self) -> Result<Verdict, Failure> {
        let (Some(verify), Some(mut checked)) = (&self.turn.verify, self.checks.verify) else {
            return Ok(Verdict::Pass);
        };
        if checked.passed && self.checks.verified_at == self.tally.calls.len() {
            return Ok(Verdict::Pass);
        }
        if self.turn.is_unattended {
            // What a task changed afterwards would not have been checked.
            self.gate.stop_tasks(None);
        }
        checked.passed = false;
        self.checks.verify = Some(checked);
        let stopwatch = Stopwatch::start();
        let verified = self.session.verifier(verify).run(verify.timeout, self.clock.stop.clone()).await;
        let timing = stopwatch.timing();
        let Verified { exit, output, denials } = match verified {
            _ if self.clock.stop.is_cancelled() => return Ok(Verdict::End(Ending::Stopped)),
            Ok(verified) => verified,
            Err(error) => {
                self.warn(format!("the work could not be verified: {error}"));
                let verdict = Verdict::End(Ending::Rejected(Status::VerifyFailed));
                self.note_check("verify", &verdict, &format!("{}\n{error}", verify.command), timing);
                return Ok(verdict);
            }
        };
        self.note_denials(denials);
        let (keyring, exit_code) = (&self.session.wire.keyring, exit.code());
        checked.passed = exit_code == Some(0);
        // The output rules are those for the model's own commands.
        let (name, text) =
            (self.session.toolbox.shell().map(|tool| tool.spec.name.clone()), keyring.redact(&verify.command));
        let commands = vec![RanCommand { text: text.clone(), exit_code }];
        let call = ObservedCall {
            name: name.unwrap_or_default(),
            arguments: "{}".into(),
            is_error: !checked.passed,
            commands,
            ..Default::default()
        };
        let output = self.fit_for_model("verify", &call, keyring.redact(&output)).await?;
        (self.emit)(Event::verify(checked.rounds, checked.passed, exit_code, output.clone()));

        let verdict = match exit {
            _ if checked.passed => Verdict::Pass,
            _ if checked.rounds >= verify.rounds || self.limit_reached().is_some() => {
                Verdict::End(Ending::Rejected(Status::VerifyFailed))
            }
            _ => {
                checked.rounds += 1;
                let failure = match exit {
                    Exit::Code(code) => format!("failed with exit code {code}"),
                    _ => format!("timed out after {:?}", verify.timeout),
                };
                Verdict::SendBack(format!(
                    "The user's check, `{text}`, {failure}:\n<output>\n{output}\n</output>\nFix the cause, and do not \
                     weaken the check. It runs again when you finish.{ANSWER_AGAIN}"
                ))
            }
        };
        self.note_check("verify", &verdict, &format!("{text}\n{output}"), timing);
        (self.checks.verify, self.checks.verified_at) = (Some(checked), self.tally.calls.len());
        Ok(verdict)
    }

    fn check_schema(&mut self) -> Verdict {
        let (Some(schema), Some(mut checked)) = (&self.turn.output_schema, self.checks.output_schema) else {
            return Verdict::Pass;
        };
        let stopwatch = Stopwatch::start();
        let (verdict, problem) = match schema.find_in(&self.tally.answer) {
            Ok(value) => {
                (self.tally.answer, checked.passed) = (value, true);
                (Verdict::Pass, String::new())
            }
            Err(problem) => {
                self.warn(format!("the answer does not satisfy the output schema: {problem}"));
                let verdict = if checked.rounds >= SCHEMA_ROUNDS || self.limit_reached().is_some() {
                    Verdict::End(Ending::Rejected(Status::SchemaFailed))
                } else {
                    checked.rounds += 1;
                    Verdict::SendBack(format!(
                        "Your answer does not satisfy the output schema: {problem}.\nAnswer again, with the JSON value alone."
                    ))
                };
                (verdict, problem)
            }
        };
        self.note_check("schema", &verdict, &problem, stopwatch.timing());
        self.checks.output_schema = Some(checked);
        verdict
    }

    fn note_check(&self, name: &str, verdict: &Verdict, text: &str, timing: Timing) {
        let (passed, sent_back) = (matches!(verdict, Verdict::Pass), matches!(verdict, Verdict::SendBack(_)));
        let text = self.session.wire.keyring.redact(text);
        self.note(&[Entry::Check(Check { name: name.into(), passed, sent_back, text, timing })]);
    }
}
