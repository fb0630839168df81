//! From the entries of one log to spans.

use std::collections::HashMap;

use reeve_store::{SessionSummary, Stamp};
use reeve_types::{
    Check, Content, Entry, FailedRequest, Reply, ReplyPart, Segment, Status, Stop, Timing, ToolCall, ToolResult,
};

use super::{Detail, ModelCall, Span, State, ToolUse, Totals, Turn, context, effects};
use crate::{Inheritance, counted};

pub struct Timeline<'a> {
    session: &'a SessionSummary,
    inheritance: Inheritance,
    pub turns: Vec<Turn>,
    pub spans: Vec<Span>,
    is_within_turn: bool,
    /// Where the spans are that lack an end: calls by their ids, and effects by their entries.
    calls: HashMap<String, usize>,
    effects: HashMap<u64, usize>,
    segment: Option<Segment>,
}

impl<'a> Timeline<'a> {
    pub fn new(session: &'a SessionSummary, inheritance: Inheritance) -> Self {
        let (turns, spans, calls, effects) = Default::default();
        Self { session, inheritance, turns, spans, is_within_turn: false, calls, effects, segment: None }
    }

    pub fn note(&mut self, stamp: Stamp, entry: Entry) {
        match entry {
            Entry::TurnStart { model, .. } => self.begin_turn(stamp, model),
            Entry::TurnEnd { status, limit, error, .. } => {
                if let Some(turn) = self.turns.last_mut().filter(|_| self.is_within_turn) {
                    turn.state = match status {
                        Status::Done => State::Ok,
                        Status::Interrupted => State::Interrupted,
                        _ => State::Failed,
                    };
                    (turn.status, turn.limit, turn.error) = (Some(status), limit, error);
                    turn.duration_ms = between(turn.start_ms, stamp.time_ms);
                }
                self.is_within_turn = false;
                self.calls.values().for_each(|index| self.spans[*index].state = State::Interrupted);
            }
            Entry::Assistant(reply) => self.add_reply(stamp, reply),
            Entry::ToolResult { result, title, ran, timing, .. } => self.add_result(stamp, result, title, ran, timing),
            // One without a plugin only marks that the session has heard from outside.
            Entry::Intent { call_id, plugin, effect } if !plugin.is_empty() => {
                self.effects.insert(stamp.seq, self.spans.len());
                self.push(stamp, effects::span(plugin, effect, &self.session.workspace).of_call(call_id));
            }
            Entry::Outcome { intent, outcome } => {
                if let Some(span) = self.effects.remove(&intent).map(|index| &mut self.spans[index]) {
                    effects::conclude(span, outcome, between(span.start_ms, stamp.time_ms));
                }
            }
            Entry::Segment(segment) => {
                let span = context::of_segment(self.segment.as_ref(), &segment);
                self.segment = Some(segment);
                self.push(stamp, span);
            }
            // A sub-agent's own log has its requests, but a fork has only their sum.
            Entry::Consultation { purpose, .. } if purpose == Entry::DELEGATED && !self.inheritance.has(stamp) => {}
            Entry::Undo { turns, notice, .. } => {
                let title = format!("{} undone", counted(turns.len(), "turn"));
                self.break_off_turn();
                self.push(stamp, Span::new(&title, State::Ok, Detail::Undo { text: notice }));
            }
            other => single(other).into_iter().for_each(|span| self.push(stamp, span)),
        }
    }

    /// What has no end is still running only if a process is at work on it.
    pub fn finish(&mut self, is_open: bool, is_busy: bool) {
        if !is_busy {
            self.break_off_turn();
        }
        if !is_open {
            self.effects.values().for_each(|index| self.spans[*index].state = State::Interrupted);
        }
    }

    fn begin_turn(&mut self, stamp: Stamp, model: String) {
        self.break_off_turn();
        self.is_within_turn = true;
        self.turns.push(Turn {
            number: self.turns.len() as u32 + 1,
            model,
            start_ms: stamp.time_ms,
            duration_ms: 0,
            state: State::Running,
            status: None,
            limit: None,
            error: None,
            inherited: self.inheritance.has(stamp),
            totals: Totals::default(),
        });
    }

    /// A turn that has no end by now was cut off by a crash.
    fn break_off_turn(&mut self) {
        if std::mem::take(&mut self.is_within_turn) {
            let unfinished = self.calls.values().chain(self.effects.values());
            unfinished.for_each(|index| self.spans[*index].state = State::Interrupted);
            self.turns.last_mut().into_iter().for_each(|turn| turn.state = State::Interrupted);
        }
    }

    fn add_reply(&mut self, stamp: Stamp, reply: Reply) {
        let (text, Reply { model, parts, stop, usage, cost, timing }) = (reply.text(), reply);
        let (mut reasoning, mut calls) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                ReplyPart::Reasoning(text) => reasoning.push(text),
                ReplyPart::ToolCall(call) => calls.push(call),
                ReplyPart::Text(_) | ReplyPart::Opaque(_) => {}
            }
        }
        let state = match stop {
            Stop::End => State::Ok,
            Stop::Interrupted => State::Interrupted,
            Stop::Length | Stop::Refusal => State::Failed,
        };
        let (title, first_token_ms) = (model.clone(), timing.and_then(|timing| timing.first_token_ms));
        let (stop, reasoning) = (Some(stop), reasoning.join("\n\n"));
        let call = ModelCall { model, usage, cost, first_token_ms, stop, text, reasoning, ..ModelCall::default() };
        self.push(stamp, Span::new(&title, state, Detail::Model(call)).timed(timing));
        for (call, number) in calls.into_iter().zip(1..) {
            self.add_call(stamp, call);
            self.spans.last_mut().into_iter().for_each(|span| span.id += &format!(".{number}"));
        }
    }

    fn add_call(&mut self, stamp: Stamp, ToolCall { id: call_id, name, arguments }: ToolCall) {
        self.calls.insert(call_id.clone(), self.spans.len());
        let title = format!("{name} {arguments}");
        let call = ToolUse { name, call_id, arguments, result: None, images: 0 };
        self.push(stamp, Span::new(&title, State::Running, Detail::Tool(call)));
    }

    fn add_result(
        &mut self,
        stamp: Stamp,
        ToolResult { call_id, name, content, is_error }: ToolResult,
        title: String,
        ran: Option<String>,
        timing: Option<Timing>,
    ) {
        // A call from another program is in no reply.
        let is_foreign = !self.calls.contains_key(&call_id);
        if is_foreign {
            let time_ms = self.turns.last().map_or(stamp.time_ms, |turn| turn.start_ms);
            let call = ToolCall { id: call_id.clone(), name: name.clone(), arguments: String::new() };
            self.add_call(Stamp { time_ms, ..stamp }, call);
        }
        let Some(span) = self.calls.remove(&call_id).map(|index| &mut self.spans[index]) else { return };
        span.title = Span::title(&title);
        span.state = match (is_error, timing) {
            // The next turn gives a result to each call that a crash has cut off.
            (true, None) if !is_foreign => State::Interrupted,
            (true, _) => State::Failed,
            (false, _) => State::Ok,
        };
        span.duration_ms = is_foreign.then(|| between(span.start_ms, stamp.time_ms));
        span.set_timing(timing);
        if let Detail::Tool(call) = &mut span.detail {
            (call.name, call.result, call.images) =
                (ran.unwrap_or(name), Some(Content::text_of(&content)), images_in(&content));
        }
        if timing.is_some() {
            self.stretch_turn(stamp);
        }
    }

    fn push(&mut self, stamp: Stamp, mut span: Span) {
        span.agent = self.session.agent.as_ref().map(|agent| agent.path.clone());
        span.id = span.agent.iter().fold(stamp.seq.to_string(), |seq, path| format!("{path}:{seq}"));
        span.turn = self.turns.last().filter(|_| self.is_within_turn).map(|turn| turn.number);
        if span.duration_ms.is_none() {
            span.start_ms = stamp.time_ms;
        }
        self.spans.push(span);
        self.stretch_turn(stamp);
    }

    fn stretch_turn(&mut self, stamp: Stamp) {
        if let Some(turn) = self.turns.last_mut().filter(|_| self.is_within_turn) {
            turn.duration_ms = between(turn.start_ms, stamp.time_ms);
        }
    }
}

/// The span of an entry that needs no other.
fn single(entry: Entry) -> Option<Span> {
    Some(match entry {
        Entry::User { content } => {
            let (text, images) = (Content::text_of(&content), images_in(&content));
            Span::new(&Span::title(&text), State::Ok, Detail::Prompt { text, images })
        }
        Entry::Consultation { purpose, model, usage, cost, timing } => {
            let title = format!("{model} ({purpose})");
            let call = ModelCall { model, purpose: Some(purpose), usage: Some(usage), cost, ..ModelCall::default() };
            Span::new(&title, State::Ok, Detail::Model(call)).timed(timing)
        }
        Entry::FailedRequest(FailedRequest { model, error, timing, usage, cost }) => {
            let (title, first_token_ms) = (format!("{model}: {error}"), timing.first_token_ms);
            let call =
                ModelCall { model, usage, cost, first_token_ms, error: Some(error.message), ..ModelCall::default() };
            Span::new(&title, State::Failed, Detail::Model(call)).timed(Some(timing))
        }
        Entry::Denial { call_id, plugin, capability, by, source } => {
            let title = Span::verbatim(&format!("{capability}, by {}", source.as_ref().unwrap_or(&by)));
            Span::new(&title, State::Failed, Detail::Refusal { plugin, capability, by, source }).of_call(call_id)
        }
        Entry::Nudge { rule, evidence: text, sent_back } => {
            Span::new(&format!("{rule}: {text}"), State::Ok, Detail::Nudge { rule, text, sent_back })
        }
        Entry::Check(Check { name: check, passed, sent_back, text, timing }) => {
            let title = if text.is_empty() { check.clone() } else { format!("{check}: {text}") };
            let state = if passed { State::Ok } else { State::Failed };
            Span::new(&title, state, Detail::Check { check, text, sent_back }).timed(Some(timing))
        }
        Entry::Notice { text } => Span::new(&Span::title(&text), State::Ok, Detail::Notice { text }),
        other => return context::of_entry(other),
    })
}

fn images_in(content: &[Content]) -> usize {
    content.iter().filter(|part| matches!(part, Content::Image(_))).count()
}

/// A clock can be set back.
fn between(start_ms: i64, end_ms: i64) -> u64 {
    end_ms.saturating_sub(start_ms).try_into().unwrap_or(0)
}
