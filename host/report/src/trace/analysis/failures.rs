//! A tool, a model or a check that keeps failing, and a refusal that keeps coming.

use std::collections::BTreeMap;

use super::REPEATS;
use crate::trace::{Detail, Finding, FindingKind, Span, State};

pub fn find(turn: &[&Span]) -> Vec<Finding> {
    let mut tries: BTreeMap<String, Vec<&Span>> = BTreeMap::new();
    for span in turn.iter().copied() {
        let what = match &span.detail {
            Detail::Tool(call) => format!("{} failed", call.name),
            Detail::Model(call) => format!("a request to {} failed", call.model),
            Detail::Check { check, .. } => format!("the {check} check failed"),
            Detail::Refusal { capability, .. } => format!("{} was refused", Span::title(capability)),
            _ => continue,
        };
        tries.entry(what).or_default().push(span);
    }
    let mut findings = Vec::new();
    for (what, tries) in tries {
        for failures in tries.split(|span| span.state != State::Failed).filter(|run| run.len() >= REPEATS) {
            let last = &failures[failures.len() - 1].title;
            let message = format!("{what} {} times in a row; the last: {last}", failures.len());
            findings.push(Finding::about(FindingKind::RepeatedFailure, failures, message));
        }
    }
    findings
}
