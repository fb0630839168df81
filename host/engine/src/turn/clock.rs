//! A turn's time, and what the model is told of it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

const WRAP_UP: Duration = Duration::from_secs(300);
/// What is kept back for the model to sum up in: a twentieth, within these.
const LEAST_RESERVE: Duration = Duration::from_secs(1);
const MOST_RESERVE: Duration = Duration::from_secs(60);

pub struct Clock {
    /// Ends the turn.
    pub stop: CancellationToken,
    /// Ends its calls, a little before the time is up.
    pub stop_work: CancellationToken,
    time: Option<(Instant, Duration)>,
    told: Option<Phase>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    FirstHalf,
    SecondHalf,
    End,
}

impl Clock {
    pub fn start(timeout: Option<Duration>, stop: CancellationToken) -> Self {
        let stop_work = stop.child_token();
        if let Some(whole) = timeout {
            let reserve = (whole / 20).clamp(LEAST_RESERVE, MOST_RESERVE).min(whole / 4);
            cancel_after(whole - reserve, stop_work.clone());
            cancel_after(whole, stop.clone());
        }
        Self { stop, stop_work, time: timeout.map(|whole| (Instant::now(), whole)), told: None }
    }

    /// Gives up on a reply that has no text by the time that work stops, which leaves time for a last one.
    pub async fn within_time<T>(&self, reply: impl Future<Output = T>, has_text: &AtomicBool) -> Option<T> {
        let is_last = self.stop_work.is_cancelled();
        let given_up = async {
            self.stop_work.cancelled().await;
            if is_last || has_text.load(Ordering::Relaxed) {
                self.stop.cancelled().await;
            }
        };
        tokio::select! {
            biased;
            () = given_up => None,
            reply = reply => Some(reply),
        }
    }

    /// Once for each phase, since each word stays in the conversation.
    pub fn news(&mut self) -> Option<String> {
        let (start, whole) = self.time?;
        let left = whole.saturating_sub(start.elapsed());
        let phase = phase(left, whole);
        let left = match left.as_secs_f64().round() as u64 {
            seconds @ ..120 => format!("{seconds} seconds"),
            seconds => format!("{} minutes", seconds.saturating_add(30) / 60),
        };
        let advice = match phase {
            Phase::End => {
                " Wrap up: do only what matters most, leave the work in a sound state, and answer before then."
            }
            _ => "",
        };
        (self.told.replace(phase) != Some(phase)).then(|| format!("Time left for this turn: about {left}.{advice}"))
    }
}

fn phase(left: Duration, whole: Duration) -> Phase {
    match left {
        _ if left <= WRAP_UP.max(whole / 10) => Phase::End,
        _ if left <= whole / 2 => Phase::SecondHalf,
        _ => Phase::FirstHalf,
    }
}

fn cancel_after(wait: Duration, token: CancellationToken) {
    if wait.is_zero() {
        return token.cancel();
    }
    tokio::spawn(async move {
        let _ = tokio::time::timeout(wait, token.cancelled()).await;
        token.cancel();
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_is_the_last_tenth_or_the_last_five_minutes() {
        let is_end = |(left, whole)| phase(Duration::from_mins(left), Duration::from_mins(whole)) == Phase::End;
        assert_eq!([(13, 120), (12, 120), (6, 20), (5, 20)].map(is_end), [false, true, false, true]);
    }
}
