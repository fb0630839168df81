//! A reply as it streams in.

use reeve_types::{Event, ReplyPart, Timing, Usage};

use crate::Emit;
use crate::stopwatch::Stopwatch;

#[derive(Default)]
pub struct Draft {
    pub parts: Vec<ReplyPart>,
    /// What the present attempt has used.
    pub usage: Option<Usage>,
    pub cost: Option<f64>,
    pub request_bytes: usize,
    pub had_key: bool,
    /// What earlier attempts used and cost, which is paid for all the same.
    pub wasted: Vec<(Usage, Option<f64>)>,
    /// Of the present attempt.
    stopwatch: Option<Stopwatch>,
    first_token_ms: Option<u64>,
}

impl Draft {
    pub fn begin_attempt(&mut self) {
        (self.stopwatch, self.first_token_ms) = (Some(Stopwatch::start()), None);
    }

    /// Of the present attempt, if there is one.
    pub fn timing(&self) -> Option<Timing> {
        self.stopwatch.map(|stopwatch| Timing { first_token_ms: self.first_token_ms, ..stopwatch.timing() })
    }

    /// Fragments are joined, so that the log grows by the reply and not by its pieces.
    pub fn push(&mut self, part: ReplyPart, emit: Emit<'_>) {
        self.first_token_ms = self.first_token_ms.or_else(|| Some(self.timing()?.duration_ms));
        match &part {
            ReplyPart::Text(text) => emit(Event::text(text.clone())),
            ReplyPart::Reasoning(text) => emit(Event::reasoning(text.clone())),
            ReplyPart::ToolCall(_) | ReplyPart::Opaque(_) => {}
        }
        match (self.parts.last_mut(), part) {
            (Some(ReplyPart::Text(joined)), ReplyPart::Text(more))
            | (Some(ReplyPart::Reasoning(joined)), ReplyPart::Reasoning(more)) => *joined += &more,
            (_, part) => self.parts.push(part),
        }
    }

    /// Forgets a failed attempt.
    pub fn discard(&mut self) {
        self.parts.clear();
        self.stopwatch = None;
        self.wasted.extend(self.usage.take().map(|usage| (usage, self.cost.take())));
    }
}
