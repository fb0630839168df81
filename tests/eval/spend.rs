//! What some work took. A figure that nobody reported is unknown, and so is any sum with it.

use std::ops::Add;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Spend {
    pub steps: Option<u64>,
    /// Cached tokens included.
    pub input: Option<u64>,
    pub cached: Option<u64>,
    pub output: Option<u64>,
    /// Of a task's first request, which can find in the cache only what other sessions left there.
    pub first_input: Option<u64>,
    pub first_cached: Option<u64>,
    /// In US dollars.
    pub cost: Option<f64>,
}

impl Spend {
    pub const NOTHING: Self = Self {
        steps: Some(0),
        input: Some(0),
        cached: Some(0),
        output: Some(0),
        first_input: Some(0),
        first_cached: Some(0),
        cost: Some(0.0),
    };

    /// With a later turn of the same task.
    pub fn then(self, later: Self) -> Self {
        Self { first_input: self.first_input, first_cached: self.first_cached, ..self + later }
    }

    pub fn tokens(&self) -> Option<u64> {
        sum(self.input, self.output)
    }

    pub fn cache_share(&self) -> Option<f64> {
        share(self.cached?, self.input?)
    }

    pub fn first_cache_share(&self) -> Option<f64> {
        share(self.first_cached?, self.first_input?)
    }
}

impl Add for Spend {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            steps: sum(self.steps, other.steps),
            input: sum(self.input, other.input),
            cached: sum(self.cached, other.cached),
            output: sum(self.output, other.output),
            first_input: sum(self.first_input, other.first_input),
            first_cached: sum(self.first_cached, other.first_cached),
            cost: self.cost.zip(other.cost).map(|(one, other)| one + other),
        }
    }
}

fn sum(one: Option<u64>, other: Option<u64>) -> Option<u64> {
    one?.checked_add(other?)
}

fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
