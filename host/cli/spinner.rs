//! A sign on stderr that work goes on.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::output;

const SPINNER_TICK: Duration = Duration::from_millis(100);

/// `None` where stderr cannot show one.
pub fn spinner(activity: &'static str) -> Option<ProgressBar> {
    output::is_interactive().then(|| {
        let style =
            ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").unwrap_or(ProgressStyle::default_spinner());
        let spinner = ProgressBar::new_spinner().with_style(style).with_message(activity);
        spinner.enable_steady_tick(SPINNER_TICK);
        spinner
    })
}

pub fn with_spinner<T>(activity: &'static str, work: impl FnOnce() -> T) -> T {
    let (spinner, result) = (spinner(activity), work());
    spinner.iter().for_each(ProgressBar::finish_and_clear);
    result
}
