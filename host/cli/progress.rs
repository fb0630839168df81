//! What a person sees on stderr while a turn runs.

use std::time::Duration;

use anstyle::Style;
use indicatif::ProgressBar;
use reeve_engine::{Agent, Compaction, CompactionMethod, Decider, Denial, Event, Goal, GoalStatus, Letter, Step};
use reeve_types::HOOK_PREFIX;
use reeve_types::text::{head_and_tail, one_line};
use serde_json::Value;

use crate::output::{self, BAD, GOOD, NOTABLE};
use crate::spinner::spinner;

const SUBJECT_CHARACTERS: usize = 100;
const REMEDY_CHARACTERS: usize = 600;
const VERIFY_BYTES: usize = 4000;
const WAITING: &str = "Waiting for the model";

pub struct Progress {
    spinner: Option<ProgressBar>,
    /// Text of the present reply. It is the answer unless a call follows.
    text: String,
    running_calls: usize,
}

impl Progress {
    pub fn new() -> Self {
        Self { spinner: spinner(WAITING), text: String::new(), running_calls: 0 }
    }

    pub fn show(&mut self, event: &Event) {
        match event {
            Event::Text { text, .. } => {
                self.text += text;
                self.doing("Writing");
            }
            Event::Reasoning { .. } => self.doing("Thinking"),
            Event::ToolCall { name, arguments, .. } => {
                self.remark();
                self.running_calls += 1;
                self.doing(&one_line(&format!("{name} {}", subject(arguments)), SUBJECT_CHARACTERS));
            }
            Event::Progress { message, fraction, .. } => self.doing(&with_percent(message, *fraction)),
            Event::ToolResult { is_error, title, .. } => {
                self.running_calls -= 1;
                if self.running_calls == 0 {
                    self.doing(WAITING);
                }
                let (style, mark) = if *is_error { (BAD, "✗ ") } else { (GOOD, "✓ ") };
                self.line(style, mark, title);
            }
            Event::Denied(denial) => self.line(NOTABLE, "refused: ", &refusal(denial)),
            Event::Retry { attempt, max_retries, delay_ms, reason, fallback, .. } => {
                self.text.clear();
                self.doing(WAITING);
                let seconds = Duration::from_millis(*delay_ms).as_secs_f64();
                let next = match fallback {
                    Some(model) => format!("; going on with {model}"),
                    None if *attempt == 0 => String::new(),
                    None => format!(" ({attempt} of {max_retries}, in {seconds:.1} s)"),
                };
                self.line(NOTABLE, "retry: ", &format!("{reason}{next}"));
            }
            Event::Compacting { .. } => {
                self.remark();
                self.doing("Summing up the conversation");
            }
            Event::Compaction(compaction) => {
                self.doing(WAITING);
                self.line(
                    Style::new(),
                    if compaction.method == CompactionMethod::Fold { "folded: " } else { "compacted: " },
                    &sizes(compaction),
                );
            }
            Event::Skill { name, .. } => self.line(Style::new(), "skill: ", name),
            Event::Plan { steps, .. } => {
                let line =
                    |Step { text, status, .. }: &Step| format!("\n  [{}] {text}", [' ', '>', 'x'][*status as usize]);
                self.line(Style::new(), "plan:", &steps.iter().map(line).collect::<String>());
            }
            Event::Goal(goal) if goal.status == GoalStatus::Active && goal.continuations > 0 => {
                self.remark();
                self.line(
                    NOTABLE,
                    "goal: ",
                    &format!("going on ({} of {})", goal.continuations, Goal::MAX_CONTINUATIONS),
                );
            }
            Event::Task { id, command, lines, has_ended, exit_code, .. } => {
                let (label, command) = (format!("task {id}: "), one_line(command, SUBJECT_CHARACTERS));
                lines.iter().for_each(|line| self.line(Style::new(), &label, line));
                if *has_ended {
                    self.line(Style::new(), &label, &format!("{command} ({})", outcome(*exit_code)));
                }
            }
            Event::Agent(Agent { path, kind, title, status, .. }) => {
                self.line(Style::new(), &format!("agent {path}: "), &format!("{title} ({kind}, {status})"));
            }
            Event::Message(Letter { from, text, .. }) => self.line(NOTABLE, &format!("from session {from}: "), text),
            Event::Nudge { rule, evidence, sent_back, .. } => {
                let label = if *sent_back { "sent back: " } else { "warning: " };
                self.text.clear();
                self.line(NOTABLE, label, &format!("{} ({rule})", one_line(evidence, REMEDY_CHARACTERS)));
            }
            Event::Verify { passed: true, .. } => self.line(GOOD, "✓ ", "verified"),
            Event::Verify { exit_code, output, .. } => {
                self.text.clear();
                let shown = head_and_tail(output, VERIFY_BYTES);
                self.line(BAD, "✗ ", format!("--verify failed ({})\n{shown}", outcome(*exit_code)).trim_end());
            }
            Event::Warning { message, .. } => self.line(NOTABLE, "warning: ", message),
            _ => {}
        }
    }

    /// Shows the text so far, which has turned out not to be the answer.
    fn remark(&mut self) {
        let remark = std::mem::take(&mut self.text);
        if !remark.trim().is_empty() {
            self.line(Style::new(), "", remark.trim());
        }
    }

    fn doing(&self, activity: &str) {
        if let Some(spinner) = self.spinner.as_ref().filter(|spinner| spinner.message() != activity) {
            spinner.set_message(activity.to_owned());
        }
    }

    fn line(&self, style: Style, label: &str, message: &str) {
        self.without_spinner(|| output::note(style, label, message));
    }

    pub fn without_spinner(&self, work: impl FnOnce()) {
        match &self.spinner {
            Some(spinner) => spinner.suspend(work),
            None => work(),
        }
    }
}

fn outcome(exit_code: Option<i32>) -> String {
    exit_code.map_or("stopped".into(), |code| format!("exit {code}"))
}

pub fn with_percent(message: &str, fraction: Option<f64>) -> String {
    fraction.map_or(message.into(), |fraction| format!("{message} ({:.0}%)", fraction * 100.0))
}

pub fn refusal(Denial { plugin, capability, by, source, remedy, .. }: &Denial) -> String {
    let why = match (by, source) {
        (Decider::Approval, _) => ", as there is nobody to approve it".into(),
        (_, Some(source)) => format!(", by {source}"),
        _ => String::new(),
    };
    let lead = if matches!(by, Decider::Policy | Decider::Audit) { ": " } else { "; to allow it, " };
    let remedy =
        remedy.as_ref().map(|remedy| format!("{lead}{}", one_line(remedy, REMEDY_CHARACTERS))).unwrap_or_default();
    // A hook that stops a whole call is named as its source already.
    let asker =
        if plugin.starts_with(HOOK_PREFIX) && *by == Decider::Hook { String::new() } else { format!(" for {plugin}") };
    format!("{}{asker}{why}{remedy}", one_line(capability, SUBJECT_CHARACTERS))
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.spinner.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// A tool's first text argument is usually what it works on.
fn subject(arguments: &Value) -> &str {
    arguments.as_object().and_then(|fields| fields.values().find_map(Value::as_str)).unwrap_or_default()
}

pub fn sizes(Compaction { tokens_before, tokens_after, .. }: &Compaction) -> String {
    format!("from {tokens_before} tokens to about {tokens_after}")
}
