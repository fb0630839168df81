//! What many sessions have used. The JSON of these types is what `inspect stats --json` prints, so it may only gain fields.

mod latency;

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use reeve_engine::Sessions;
use reeve_store::{SessionSummary, Store, StoreError};
use reeve_types::{Entry, FailedRequest, Reply, Stop, Timing, Usage};
use serde::Serialize;

pub use self::latency::Latency;
use crate::{Error, Inheritance, Spent};

const VERSION: u32 = 1;

#[derive(Default, Serialize)]
pub struct Stats {
    /// Of this format.
    pub version: u32,
    /// Those that did anything in the period. A sub-agent counts as part of its session.
    pub sessions: u64,
    pub turns: u64,
    pub total: Activity,
    pub by_model: BTreeMap<String, Requests>,
    pub by_tool: BTreeMap<String, Calls>,
    /// In the local time zone.
    pub by_day: BTreeMap<String, Activity>,
    /// Why some sessions are counted only in part.
    pub warnings: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Activity {
    #[serde(flatten)]
    pub requests: Requests,
    pub tool_calls: u64,
    pub failed_tool_calls: u64,
}

#[derive(Default, Serialize)]
pub struct Requests {
    #[serde(flatten)]
    pub spent: Spent,
    /// Of those that were answered in full.
    pub latency_ms: Latency,
    pub first_token_ms: Latency,
}

#[derive(Default, Serialize)]
pub struct Calls {
    pub calls: u64,
    pub failed_calls: u64,
    pub latency_ms: Latency,
}

/// From `since`, and up to but without `until`.
#[derive(Clone, Copy)]
pub struct Period {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

struct Request {
    model: String,
    usage: Option<Usage>,
    cost: Option<f64>,
    timing: Option<Timing>,
    has_failed: bool,
}

impl Stats {
    /// Of the `chosen` sessions and their sub-agents. It reads an entry at a time.
    pub fn gather(sessions: &Sessions, chosen: &[SessionSummary], period: Period) -> Result<Self, Error> {
        let mut stats = Self { version: VERSION, ..Self::default() };
        let Some(store) = sessions.store() else { return Ok(stats) };
        let zone = TimeZone::system();
        for head in chosen {
            let (before, below) = (stats.work(), store.agents_below(&head.id)?);
            for session in [head].into_iter().chain(&below) {
                match stats.add_session(store, session, session.id == head.id, period, &zone) {
                    Err(error @ StoreError::Entry { .. }) => {
                        stats.warnings.push(format!("{error}; it is counted only up to there"));
                    }
                    other => other?,
                }
            }
            stats.sessions += u64::from(stats.work() > before);
        }
        Ok(stats)
    }

    fn work(&self) -> u64 {
        self.turns + self.total.requests.spent.requests + self.total.tool_calls
    }

    fn add_session(
        &mut self,
        store: &Store,
        session: &SessionSummary,
        has_own_turns: bool,
        Period { since, until }: Period,
        zone: &TimeZone,
    ) -> Result<(), StoreError> {
        let log = store.reader(session.id.clone());
        let inheritance = Inheritance::of(session, &log)?;
        let milliseconds = |time: Option<Timestamp>, otherwise| time.map_or(otherwise, |time| time.as_millisecond());
        log.work_within(milliseconds(since, i64::MIN)..milliseconds(until, i64::MAX), |stamp, entry| {
            if inheritance.has(stamp) {
                return;
            }
            let day = zone.to_datetime(Timestamp::from_millisecond(stamp.time_ms).unwrap_or_default()).date();
            match entry {
                Entry::TurnStart { .. } => self.turns += u64::from(has_own_turns),
                Entry::ToolResult { result, ran, timing, .. } => {
                    self.add_call(day.to_string(), ran.unwrap_or(result.name), result.is_error, timing);
                }
                other => Request::of(other).into_iter().for_each(|request| self.add_request(day.to_string(), &request)),
            }
        })
    }

    fn add_call(&mut self, day: String, tool: String, has_failed: bool, timing: Option<Timing>) {
        let calls = self.by_tool.entry(tool).or_default();
        calls.calls += 1;
        calls.failed_calls += u64::from(has_failed);
        timing.into_iter().for_each(|timing| calls.latency_ms.add(timing.duration_ms));
        for activity in [&mut self.total, self.by_day.entry(day).or_default()] {
            activity.tool_calls += 1;
            activity.failed_tool_calls += u64::from(has_failed);
        }
    }

    fn add_request(&mut self, day: String, request: &Request) {
        let of_model = self.by_model.entry(request.model.clone()).or_default();
        for requests in [&mut self.total.requests, &mut self.by_day.entry(day).or_default().requests, of_model] {
            requests.spent.add(request.usage, request.cost, request.has_failed);
            if let Some(Timing { duration_ms, first_token_ms, .. }) = request.timing {
                requests.latency_ms.add(duration_ms);
                first_token_ms.into_iter().for_each(|first| requests.first_token_ms.add(first));
            }
        }
    }
}

impl Request {
    fn of(entry: Entry) -> Option<Self> {
        Some(match entry {
            Entry::Assistant(Reply { model, stop, usage, cost, timing, .. }) => {
                Self { model, usage, cost, timing: timing.filter(|_| stop != Stop::Interrupted), has_failed: false }
            }
            Entry::Consultation { purpose, model, usage, cost, timing } if purpose != Entry::DELEGATED => {
                Self { model, usage: Some(usage), cost, timing, has_failed: false }
            }
            Entry::FailedRequest(FailedRequest { model, usage, cost, .. }) => {
                Self { model, usage, cost, timing: None, has_failed: true }
            }
            _ => return None,
        })
    }
}
