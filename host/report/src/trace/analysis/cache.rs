//! Requests that paid again for what had been sent before, and why.

use std::collections::{BTreeMap, HashSet};

use reeve_types::Usage;

use crate::trace::{Cause, ContextChange, Detail, Finding, FindingKind, ModelCall, Span, State};

/// Providers cache in blocks of up to this size, so a smaller loss is no miss.
const LEAST_LOST_TOKENS: u64 = 1024;
/// The shortest time for which providers keep a prompt.
const CACHE_LIFE_MS: u64 = 5 * 60 * 1000;

#[derive(Clone, Copy)]
struct Step<'a> {
    span: &'a Span,
    model: &'a str,
    usage: Option<Usage>,
}

impl<'a> Step<'a> {
    fn of(span: &'a Span) -> Option<Self> {
        match &span.detail {
            // A reply that was interrupted has no count, whatever its server does.
            Detail::Model(ModelCall { usage: None, .. }) if span.state != State::Ok => None,
            Detail::Model(ModelCall { model, usage, purpose: None, error: None, .. }) => {
                Some(Self { span, model, usage: *usage })
            }
            _ => None,
        }
    }

    /// How much of the request before was not read from the cache, if that makes it a miss.
    fn loss(self, before: Option<Self>) -> Option<u64> {
        let Usage { input, cached, .. } = self.usage.unwrap_or_default();
        let repeated = before.and_then(|before| before.usage).map_or(0, |usage| usage.input.min(input));
        let lost = repeated.saturating_sub(cached);
        (cached == 0 || (lost >= LEAST_LOST_TOKENS && lost > repeated / 10)).then_some(lost)
    }
}

pub fn misses(conversation: &[&Span], is_shown: &dyn Fn(&Span) -> bool) -> Vec<Finding> {
    let steps = conversation.iter().filter_map(|span| Step::of(span));
    let caching: HashSet<&str> =
        steps.filter(|step| step.usage.is_some_and(|usage| usage.cached > 0)).map(|step| step.model).collect();
    let (mut findings, mut unreported) = (Vec::new(), BTreeMap::<&str, (Vec<&Span>, u64)>::new());
    let (mut last, mut change) = (None, None);
    for span in conversation.iter().copied() {
        // The first change is the cause, and a new segment that follows it only the consequence.
        change = change.or_else(|| change_of_prefix(span));
        let Some(step) = Step::of(span) else { continue };
        let (before, change) = (last.replace(step), change.take());
        let Some(lost) = step.loss(before).filter(|_| is_shown(span)) else { continue };
        match explain(step, before, change) {
            (Cause::Provider, _) if !caching.contains(step.model) => {
                let (spans, tokens) = unreported.entry(step.model).or_default();
                spans.push(span);
                *tokens = tokens.saturating_add(lost);
            }
            (cause, why) => findings.push(miss(&[span], cause, &why, lost)),
        }
    }
    findings.extend(unreported.into_iter().map(|(model, (spans, tokens))| {
        let why = format!("{model} has reported no cached token: its server has no cache, or does not tell of it");
        miss(&spans, Cause::NotReported, &why, tokens)
    }));
    findings
}

fn change_of_prefix(span: &Span) -> Option<(Cause, &str)> {
    let Detail::Context { change, .. } = &span.detail else { return None };
    let cause = match change {
        ContextChange::Segment => Cause::NewSegment,
        ContextChange::Compaction => Cause::Compaction,
        ContextChange::Fold => Cause::Fold,
        ContextChange::Withdrawal => Cause::Withdrawal,
        ContextChange::Move => Cause::Move,
        ContextChange::ReasoningDropped => Cause::ReasoningDropped,
        ContextChange::Update | ContextChange::Addendum => return None,
    };
    Some((cause, &span.title))
}

fn explain(step: Step<'_>, before: Option<Step<'_>>, change: Option<(Cause, &str)>) -> (Cause, String) {
    let Some(before) = before else { return (Cause::FirstCall, "the first request found nothing in the cache".into()) };
    let idle_ms = step.span.start_ms.abs_diff(before.span.start_ms);
    match change {
        _ if before.model != step.model => {
            (Cause::ModelChange, format!("the model changed from {} to {}", before.model, step.model))
        }
        Some((cause, title)) => (cause, format!("what was sent before has changed ({title})")),
        None if idle_ms >= CACHE_LIFE_MS => (
            Cause::Idle,
            format!("the request before was {} minutes earlier, so the cache may have expired", idle_ms / 60_000),
        ),
        None => (Cause::Provider, "the log shows no change to what was sent before, so look to the provider".into()),
    }
}

fn miss(spans: &[&Span], cause: Cause, why: &str, tokens: u64) -> Finding {
    let message = if tokens == 0 { why.into() } else { format!("{why}; {tokens} tokens were sent again uncached") };
    Finding { cause: Some(cause), tokens: Some(tokens), ..Finding::about(FindingKind::CacheMiss, spans, message) }
}
