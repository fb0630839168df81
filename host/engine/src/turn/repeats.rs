//! The loop guard: steps that make the same calls and get the same results.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use reeve_types::{Observed, ToolCall, text};
use serde_json::Value;

const WARNED_AT: u32 = 3;
const ENDED_AT: u32 = 5;

#[derive(Default)]
pub struct Repeats {
    /// How often each call has come since the model last learnt something. That catches A B A B too.
    counts: HashMap<u64, u32>,
    /// Every call of the turn, with its result.
    known: HashSet<u64>,
    step: Vec<u64>,
    is_step_new: bool,
    most: u32,
}

impl Repeats {
    pub fn note(&mut self, call: &ToolCall, result: &str, observed: &Observed) {
        let mut hasher = DefaultHasher::new();
        // A map hashes alike whatever the order of its keys.
        (&call.name, call.arguments.parse::<Value>().map_err(|_| &call.arguments)).hash(&mut hasher);
        if observed.commands.is_empty() && observed.followed.is_empty() {
            result.hash(&mut hasher);
        } else {
            text::without_timings(result).for_each(|word| word.hash(&mut hasher));
        }
        self.is_step_new |= self.known.insert(hasher.finish()) || observed.has_waited;
        self.step.push(hasher.finish());
    }

    /// Gives a warning for the model when one is due.
    pub fn end_step(&mut self) -> Option<String> {
        if std::mem::take(&mut self.is_step_new) {
            self.counts.clear();
        }
        self.step.sort_unstable();
        self.step.dedup();
        self.step.drain(..).for_each(|call| *self.counts.entry(call).or_default() += 1);
        let before = std::mem::replace(&mut self.most, self.counts.values().copied().max().unwrap_or(0));
        (before < WARNED_AT && self.most >= WARNED_AT).then(|| {
            format!(
                "You have made the same call {WARNED_AT} times, with the same result. It will not change: try another \
                 way, or say what stops you. If you go on repeating it, the turn ends."
            )
        })
    }

    pub fn is_loop(&self) -> bool {
        self.most >= ENDED_AT
    }
}
