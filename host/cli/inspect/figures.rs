//! Numbers as people read them.

pub use reeve_engine::admin::dollars;
use reeve_report::Spent;

pub const UNKNOWN: &str = "-";

pub fn duration(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    match seconds {
        0 => format!("{milliseconds}ms"),
        1..60 => format!("{seconds}.{}s", milliseconds % 1000 / 100),
        60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// With a `+` if it lacks the requests that have no price.
pub fn cost(spent: &Spent) -> String {
    let more = if spent.unpriced_requests > 0 { "+" } else { "" };
    spent.cost.map_or(UNKNOWN.into(), |cost| dollars(cost) + more)
}

pub fn cache_share(spent: &Spent) -> String {
    spent.cache_share.map_or(UNKNOWN.into(), |share| format!("{:.0}%", share * 100.0))
}
