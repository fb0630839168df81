//! Sums and times, as every front end shows them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub fn dollars(amount: f64) -> String {
    format!("${amount:.*}", if amount < 1.0 { 4 } else { 2 })
}

/// In local time, to the minute.
pub fn moment(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string()
}
