//! What in a trace deserves a look.

mod cache;
mod failures;
mod loops;

use std::collections::{BTreeMap, HashMap};

use super::{Finding, FindingKind, Span};

/// Twice is a second try.
const REPEATS: usize = 3;

/// In the order of their first spans. Those that are not shown still explain a cache miss of one that is.
pub fn findings(spans: &[Span], is_shown: &dyn Fn(&Span) -> bool) -> Vec<Finding> {
    let mut conversations: BTreeMap<Option<&String>, Vec<&Span>> = BTreeMap::new();
    spans.iter().for_each(|span| conversations.entry(span.agent.as_ref()).or_default().push(span));
    let mut findings = Vec::new();
    for mut conversation in conversations.into_values() {
        findings.extend(cache::misses(&conversation, is_shown));
        conversation.retain(|span| span.turn.is_some() && is_shown(span));
        for turn in conversation.chunk_by(|one, next| one.turn == next.turn) {
            findings.extend(loops::find(turn).into_iter().chain(failures::find(turn)));
        }
    }
    let places: HashMap<&String, usize> = spans.iter().map(|span| &span.id).zip(0..).collect();
    findings.sort_by_key(|finding| finding.spans.first().and_then(|id| places.get(id)).copied());
    findings
}

impl Finding {
    fn about(kind: FindingKind, spans: &[&Span], message: String) -> Self {
        let first = spans.first();
        let message = match first.and_then(|span| span.agent.as_ref()) {
            Some(path) => format!("agent {path}: {message}"),
            None => message,
        };
        let (turn, spans) = (first.and_then(|span| span.turn), spans.iter().map(|span| span.id.clone()).collect());
        Self { kind, cause: None, turn, message, spans, tokens: None }
    }
}
