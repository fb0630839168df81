//! The same call with the same result, again and again, with nothing learnt in between.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use reeve_types::text::without_timings;
use serde_json::Value;

use super::REPEATS;
use crate::trace::{Detail, Finding, FindingKind, Span, ToolUse};

pub fn find(turn: &[&Span]) -> Vec<Finding> {
    // A streak is a run of calls that have all been made before, so it catches A B A B too.
    let (mut latest, mut streak, mut findings) = (HashMap::new(), BTreeMap::new(), Vec::new());
    for span in turn.iter().copied() {
        let Some(call) = fingerprint(span) else { continue };
        match latest.insert(call, span) {
            Some(earlier) => streak.entry(call).or_insert_with(|| vec![earlier]).push(span),
            None => findings.extend(loops_in(std::mem::take(&mut streak))),
        }
    }
    findings.extend(loops_in(streak));
    findings
}

fn loops_in(streak: BTreeMap<u64, Vec<&Span>>) -> impl Iterator<Item = Finding> {
    streak.into_values().filter(|calls| calls.len() >= REPEATS).map(|calls| {
        let message = format!("the same call, with the same result, {} times: {}", calls.len(), calls[0].title);
        Finding::about(FindingKind::Loop, &calls, message)
    })
}

fn fingerprint(span: &Span) -> Option<u64> {
    let Detail::Tool(ToolUse { name, arguments, result: Some(result), .. }) = &span.detail else { return None };
    let mut hasher = DefaultHasher::new();
    (name, arguments.parse::<Value>().map_err(|_| arguments)).hash(&mut hasher);
    // The last line of a result that was shortened names the entry that has all of it.
    let result = result.rsplit_once("\n[Shortened. ").map_or(result.as_str(), |(kept, _)| kept);
    without_timings(result).for_each(|word| word.hash(&mut hasher));
    Some(hasher.finish())
}
