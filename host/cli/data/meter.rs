//! The progress of long work, on stderr: a bar in a terminal, and elsewhere a line now and then.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anstyle::Style;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use reeve_engine::admin::data::Watcher;

use crate::interrupt::Interrupt;
use crate::output;

/// A smaller stage is over before anybody could read of it.
const NOTABLE_BYTES: u64 = 4 << 20;
const BETWEEN_LINES: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_millis(100);
const BEFORE_ANY_BYTE: &str = "{spinner} {elapsed} {msg}";
const WITH_BAR: &str = "{spinner} {elapsed} {msg} {wide_bar} {bytes}/{total_bytes}";

pub struct Meter {
    /// It keeps the count even where it is hidden.
    bar: ProgressBar,
    last_line: Cell<Instant>,
    interrupt: Interrupt,
}

impl Meter {
    pub fn new(interrupt: Interrupt) -> Self {
        let bar = if output::is_interactive() { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        Self { bar, last_line: Instant::now().into(), interrupt }
    }

    fn show(&self, template: &str) {
        self.bar.set_style(ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_spinner()));
    }

    fn line(&self, amount: &str) {
        self.last_line.set(Instant::now());
        output::note(Style::new(), "", &format!("{} ({amount})", self.bar.message()));
    }
}

impl Watcher for Meter {
    fn begin(&self, stage: &'static str, bytes: u64) {
        self.show(BEFORE_ANY_BYTE);
        self.bar.set_message(stage);
        self.bar.set_length(bytes);
        self.bar.set_position(0);
        if !self.bar.is_hidden() {
            self.bar.enable_steady_tick(TICK);
        } else if bytes >= NOTABLE_BYTES {
            self.line(&HumanBytes(bytes).to_string());
        }
    }

    fn advance(&self, bytes: u64) -> bool {
        if self.bar.position() == 0 && bytes > 0 {
            self.show(WITH_BAR);
        }
        self.bar.inc(bytes);
        if self.bar.is_hidden() && self.last_line.get().elapsed() > BETWEEN_LINES {
            let all = self.bar.length().unwrap_or_default();
            self.line(&format!("{} of {}", HumanBytes(self.bar.position()), HumanBytes(all)));
        }
        self.interrupt.cause().is_none()
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
