//! A session's log, its sub-agents' and the audit trail, as one timeline.

use std::collections::HashMap;

use jiff::Timestamp;
use reeve_store::{SessionSummary, Store};
use reeve_types::{Agent, AuditRecord, HOOK_PREFIX, SessionId};

use super::timeline::Timeline;
use super::{Detail, Span, State, ToolUse, Turn, summary};
use crate::{Error, Inheritance};

/// The session that the user opened, whose log has the effects of all its sub-agents.
pub fn eldest(store: &Store, id: &SessionId) -> Result<SessionId, Error> {
    match summary(store, id)?.agent {
        Some(agent) => eldest(store, &agent.parent),
        None => Ok(id.clone()),
    }
}

pub fn gather(
    store: &Store,
    session: &SessionSummary,
    below: &[SessionSummary],
) -> Result<(Vec<Turn>, Vec<Span>), Error> {
    let Timeline { turns, mut spans, .. } = read(store, session)?;
    let own = spans.len();
    for member in below {
        let Timeline { turns, spans: theirs, .. } = read(store, member)?;
        member.agent.iter().for_each(|agent| spans.extend(turns.iter().map(|turn| turn_of(agent, turn))));
        spans.extend(theirs.into_iter().map(|span| {
            let parent = span.agent.as_ref().zip(span.turn).map(|(path, turn)| turn_id(path, turn));
            Span { parent, ..span }
        }));
    }
    let eldest = summary(store, &eldest(store, &session.id)?)?;
    spans.extend(hooks(store, &eldest, session, below)?);
    let borrowed = spans.len();
    if eldest.id != session.id {
        let is_effect = |span: &Span| span.call.is_some() && !matches!(span.detail, Detail::Refusal { .. });
        spans.extend(read(store, &eldest)?.spans.into_iter().filter(is_effect));
    }

    for span in &mut spans[own..] {
        let begun = turns.partition_point(|turn| turn.start_ms <= span.start_ms);
        let is_within = |turn: &&Turn| {
            turn.state == State::Running
                || !matches!(span.detail, Detail::Hook { .. })
                || span.start_ms <= turn.start_ms.saturating_add_unsigned(turn.duration_ms)
        };
        span.turn = turns[..begun].last().filter(is_within).map(|turn| turn.number);
    }
    link_to_calls(&mut spans);
    let others = spans.split_off(borrowed);
    spans.extend(others.into_iter().filter(|span| span.parent.is_some()));
    spans.sort_by_key(|span| span.start_ms);
    Ok((turns, spans))
}

fn read<'a>(store: &Store, session: &'a SessionSummary) -> Result<Timeline<'a>, Error> {
    // Asked first, or a turn that ends meanwhile would pass for a crash.
    let is_open = store.is_in_use(&session.id);
    let is_busy = is_open && !store.running().iter().any(|other| other.id == session.id && !other.busy);
    let log = store.reader(session.id.clone());
    let mut timeline = Timeline::new(session, Inheritance::of(session, &log)?);
    log.replay(|stamp, entry| timeline.note(stamp, entry))?;
    timeline.finish(is_open, is_busy);
    Ok(timeline)
}

fn turn_id(path: &str, turn: u32) -> String {
    format!("{path}:turn-{turn}")
}

fn turn_of(Agent { path, kind, title, session, .. }: &Agent, turn: &Turn) -> Span {
    let detail = Detail::Agent { session: session.to_string() };
    Span {
        id: turn_id(path, turn.number),
        agent: Some(path.clone()),
        start_ms: turn.start_ms,
        duration_ms: turn.status.map(|_| turn.duration_ms),
        ..Span::new(&format!("{path} ({kind}): {title}"), turn.state, detail)
    }
}

/// Hooks also run where there is no turn to log them in, so only the audit trail has them all.
fn hooks(
    store: &Store,
    eldest: &SessionSummary,
    session: &SessionSummary,
    below: &[SessionSummary],
) -> Result<Vec<Span>, Error> {
    let (mut spans, family) = (Vec::new(), || [session].into_iter().chain(below));
    store.audit_trail(
        Some(eldest.id.as_str()),
        |AuditRecord { id, time, agent, capability, target, outcome, .. }| {
            let doer = agent.unwrap_or_else(|| eldest.id.to_string());
            // The trail outlasts a deleted session, whose id may have been given to this one.
            if let Some(event) = capability.strip_prefix(HOOK_PREFIX).filter(|_| outcome != "passed")
                && let Some(time) = time.parse::<Timestamp>().ok().filter(|time| *time >= eldest.created)
                && let Some(member) = family().find(|member| member.id.as_str() == doer)
            {
                let state = match outcome.as_str() {
                    "denied" | "failed" => State::Failed,
                    "interrupted" => State::Interrupted,
                    _ => State::Ok,
                };
                let title = format!("{target}, at {event}: {outcome}");
                spans.push(Span {
                    id: format!("hook-{id}"),
                    agent: member.agent.as_ref().map(|agent| agent.path.clone()),
                    start_ms: time.as_millisecond(),
                    ..Span::new(&title, state, Detail::Hook { event: event.into(), outcome })
                });
            }
            true
        },
    )?;
    Ok(spans)
}

/// Some servers number calls from 1 in every conversation, so an id can name one call of each sub-agent.
/// Then the call that was running has it, and otherwise the last to begin.
fn link_to_calls(spans: &mut [Span]) {
    let mut calls: HashMap<&str, Vec<&Span>> = HashMap::new();
    for span in spans.iter() {
        if let Detail::Tool(ToolUse { call_id: id, .. }) | Detail::Check { check: id, .. } = &span.detail {
            calls.entry(id).or_default().push(span);
        }
    }
    let call_of = |span: &Span| {
        let was_running = |call: &Span| {
            call.duration_ms.is_none_or(|duration| span.start_ms.abs_diff(call.start_ms) <= duration.saturating_add(1))
        };
        // A task outlasts its call, but nothing outlasts a check.
        let is_possible = |call: &&&Span| {
            call.start_ms <= span.start_ms
                && (was_running(call) || matches!(call.detail, Detail::Tool(_)))
                && (call.agent == span.agent || !matches!(span.detail, Detail::Refusal { .. }))
        };
        let possible = calls.get(span.call.as_deref()?)?.iter().filter(is_possible);
        let call = possible.max_by_key(|call| (was_running(call), call.start_ms))?;
        Some((call.id.clone(), call.agent.clone()))
    };
    let links: Vec<_> = spans.iter().map(call_of).collect();
    for (span, link) in spans.iter_mut().zip(links) {
        if let Some((id, agent)) = link {
            (span.parent, span.agent) = (Some(id), agent);
        }
    }
}
