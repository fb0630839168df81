//! A trace as text.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use reeve_engine::admin::moment;
use reeve_report::counted;
use reeve_report::trace::{Detail, Finding, ModelCall, Span, State, Totals, Trace, Turn, word};
use reeve_types::{Stop, Usage};

use super::figures::{cache_share, cost, dollars, duration};
use crate::output;

/// Of a finding.
const LISTED_SPANS: usize = 8;

pub fn describe(trace: &Trace) -> String {
    let mut parts: HashMap<Option<&String>, Vec<&Span>> = HashMap::new();
    // A task's refusal can come in a later turn than its call.
    let ids: HashSet<&String> = trace.spans.iter().map(|span| &span.id).collect();
    for span in &trace.spans {
        parts.entry(span.parent.as_ref().filter(|id| ids.contains(id))).or_default().push(span);
    }
    let (mut text, top) = (heading(trace), parts.get(&None).map_or(&[][..], Vec::as_slice));
    for spans in top.chunk_by(|one, next| one.turn == next.turn) {
        let turn = trace.turns.iter().find(|turn| Some(turn.number) == spans[0].turn);
        let start_ms = turn.map_or(spans[0].start_ms, |turn| turn.start_ms);
        let began = moment(Timestamp::from_millisecond(start_ms).unwrap_or_default());
        text += &turn.map_or_else(|| format!("\nBetween turns, {began}\n"), |turn| opening(turn, &began));
        let (mut rows, mut pending) = (Vec::new(), Vec::from_iter(spans.iter().rev().map(|span| (*span, 0))));
        while let Some((span, depth)) = pending.pop() {
            rows.push(row(span, depth, start_ms));
            pending.extend(parts.get(&Some(&span.id)).into_iter().flatten().rev().map(|part| (*part, depth + 1)));
        }
        text += &output::table(rows.into_iter());
        text.extend(
            turn.and_then(|turn| turn.error.as_ref()).map(|error| format!("  error: {}\n", first_line(&error.message))),
        );
    }
    text
}

pub fn analysis(trace: &Trace) -> String {
    let row = |Finding { kind, cause, turn, message, spans, .. }: &Finding| {
        let kind = cause.iter().fold(word(kind), |kind, cause| format!("{kind} ({})", word(cause))).replace('_', " ");
        let more = if spans.len() > LISTED_SPANS { " …" } else { "" };
        let ids = spans[..spans.len().min(LISTED_SPANS)].join(" ");
        [
            turn.map(|turn| format!("turn {turn}")).unwrap_or_default(),
            kind,
            format!("{} [{ids}{more}]", output::one_line(message)),
        ]
    };
    match trace.findings.as_slice() {
        [] => heading(trace) + "\nNo loop, repeated failure or cache miss was found.",
        findings => heading(trace) + "\n" + &output::table(findings.iter().map(row)),
    }
}

fn heading(Trace { session, running, totals, .. }: &Trace) -> String {
    let state = if *running { " (running)" } else { "" };
    format!("Session {}{state}: {}\n{}\n", session.id, output::one_line(&session.title), sum(totals))
}

fn opening(turn: &Turn, began: &str) -> String {
    let (ending, took) = (turn.ending().replace('_', " "), duration(turn.duration_ms));
    let copied = if turn.inherited { ", from before the fork" } else { "" };
    format!("\nTurn {}, {began}{copied}: {ending} after {took}\n  {}\n", turn.number, sum(&turn.totals))
}

fn sum(Totals { spent, tool_calls, failed_tool_calls, refusals }: &Totals) -> String {
    let with_failed = |count: u64, noun, failed: u64| match failed {
        0 => counted(count as usize, noun),
        _ => format!("{} ({failed} failed)", counted(count as usize, noun)),
    };
    let Usage { input, output, .. } = spent.usage;
    let parts = [
        Some(with_failed(spent.requests, "request", spent.failed_requests)),
        Some(with_failed(*tool_calls, "tool call", *failed_tool_calls)),
        (*refusals > 0).then(|| counted(*refusals as usize, "refusal")),
        (input > 0).then(|| format!("{input} tokens in ({} cached), {output} out", cache_share(spent))),
        spent.cost.map(|_| cost(spent)).or((spent.unpriced_requests > 0).then(|| "cost unknown".into())),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn row(span: &Span, depth: usize, turn_start_ms: i64) -> [String; 5] {
    let sent_back = |is: &bool| is.then(|| "sent back".to_owned());
    let (kind, remark) = match &span.detail {
        Detail::Prompt { .. } => ("prompt", None),
        Detail::Model(call) => ("model", use_of(call)),
        Detail::Tool(_) => ("tool", None),
        Detail::Files { outcome, .. } => ("files", outcome.clone().filter(|_| span.state != State::Ok)),
        Detail::Command { outcome, .. } => ("command", outcome.clone()),
        Detail::Request { outcome, .. } => ("request", outcome.clone()),
        Detail::Refusal { .. } => ("refusal", None),
        Detail::Nudge { sent_back: is, .. } => ("nudge", sent_back(is)),
        Detail::Check { sent_back: is, .. } => {
            ("check", sent_back(is).or((span.state == State::Ok).then(|| "passed".into())))
        }
        Detail::Hook { .. } => ("hook", None),
        Detail::Notice { .. } => ("notice", None),
        Detail::Context { .. } => ("context", None),
        Detail::Agent { session } => ("agent", Some(format!("session {session}"))),
        Detail::Undo { .. } => ("undo", None),
    };
    let mark = match span.state {
        State::Ok => "",
        State::Failed => "✗ ",
        State::Running => "[running] ",
        State::Interrupted => "[interrupted] ",
    };
    let about = remark.iter().fold(format!("{mark}{}", span.title), |title, remark| format!("{title} · {remark}"));
    [
        format!("  {:>9}", format!("+{:.3}s", span.start_ms.saturating_sub(turn_start_ms).max(0) as f64 / 1000.0)),
        format!("{:>6}", span.duration_ms.map(duration).unwrap_or_default()),
        span.id.clone(),
        "  ".repeat(depth) + kind,
        output::one_line(&about),
    ]
}

fn use_of(ModelCall { usage, cost, stop, .. }: &ModelCall) -> Option<String> {
    let parts = [
        usage.map(|Usage { input, cached, output, .. }| format!("{input} in ({cached} cached), {output} out")),
        cost.map(dollars),
        stop.filter(|stop| matches!(stop, Stop::Length | Stop::Refusal))
            .map(|stop| format!("stopped for {}", word(&stop))),
    ];
    parts.into_iter().flatten().reduce(|all, part| format!("{all}, {part}"))
}

fn first_line(text: &str) -> String {
    output::one_line(text.lines().next().unwrap_or_default())
}
