//! What some requests have used.

use reeve_types::Usage;
use serde::Serialize;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Spent {
    /// The failed ones included.
    pub requests: u64,
    pub failed_requests: u64,
    #[serde(flatten)]
    pub usage: Usage,
    /// Of the input, from 0 to 1.
    pub cache_share: Option<f64>,
    /// In US dollars, of the requests whose cost is known.
    pub cost: Option<f64>,
    /// Those that `cost` lacks.
    pub unpriced_requests: u64,
}

impl Spent {
    pub(crate) fn add(&mut self, usage: Option<Usage>, cost: Option<f64>, has_failed: bool) {
        self.requests += 1;
        self.failed_requests += u64::from(has_failed);
        self.usage += usage.unwrap_or_default();
        let Usage { input, cached, .. } = self.usage;
        self.cache_share = (input > 0).then(|| rounded(cached.min(input) as f64 / input as f64, 1e4));
        match cost {
            Some(cost) => self.cost = Some(rounded(self.cost.unwrap_or(0.0) + cost, 1e12)),
            // What a server refuses before it has counted anything is not billed.
            None if has_failed && usage.is_none() => {}
            None => self.unpriced_requests += 1,
        }
    }
}

/// So that it prints without the noise of binary fractions.
fn rounded(value: f64, parts: f64) -> f64 {
    (value * parts).round() / parts
}
