//! Percentiles in memory that does not grow with the number of calls.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

/// How often each duration has come, in milliseconds rounded to three digits.
#[derive(Default)]
pub struct Latency(BTreeMap<u64, u64>);

#[derive(Serialize)]
struct Percentiles {
    median: u64,
    p95: u64,
}

impl Latency {
    pub(super) fn add(&mut self, milliseconds: u64) {
        let unit = 10_u64.pow(milliseconds.max(100).ilog10() - 2);
        *self.0.entry(milliseconds.saturating_add(unit / 2) / unit * unit).or_default() += 1;
    }

    /// By the nearest rank, so it is a duration that has occurred.
    pub fn percentile(&self, percent: u64) -> Option<u64> {
        let (rank, mut passed) = ((self.0.values().sum::<u64>() * percent).div_ceil(100), 0);
        self.0.iter().find_map(|(milliseconds, count)| {
            passed += count;
            (passed >= rank).then_some(*milliseconds)
        })
    }
}

impl Serialize for Latency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let both = self.percentile(50).zip(self.percentile(95));
        both.map(|(median, p95)| Percentiles { median, p95 }).serialize(serializer)
    }
}
