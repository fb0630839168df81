//! `go test`, plain and verbose.

use std::collections::HashMap;
use std::ops::Range;

use super::goroutines;
use crate::line::{Fate, Line, Noise, block_end, mark, message, text_at};
use crate::rule::Rule;
use crate::text::{indent, is_made_of, located, starts_with_any};

/// Each says whose output follows.
const HEADINGS: [&str; 4] = ["=== RUN ", "=== CONT ", "=== NAME ", "=== PAUSE "];
/// Go does not tell a test's errors from its other lines, so this many at each end of its log always stay.
const LOG_ENDS: usize = 6;

pub const RULE: Rule = Rule {
    is_own: |command| command.is(&["go"]) && command.has(&["test"]),
    is_signature: |text| starts_with_any(text, &["=== RUN   ", "--- FAIL: ", "ok  \t", "FAIL\t"]),
    sift,
};

/// Where a test that has no verdict yet appears. With none in the end, it hung or crashed and all of it stays.
#[derive(Default)]
struct Running {
    headings: Vec<usize>,
    logs: Vec<Range<usize>>,
}

impl Running {
    /// The lines up to `end` that came while it was not paused.
    fn turns(&self, lines: &[Line], end: usize) -> impl Iterator<Item = Range<usize>> {
        let ends = self.headings.iter().skip(1).copied().chain([end]);
        let turns = self.headings.iter().zip(ends).map(|(&start, end)| start..end);
        turns.filter(|turn| !lines[turn.start].text.starts_with("=== PAUSE "))
    }
}

fn sift(lines: &mut [Line]) {
    let mut running: HashMap<&str, Running> = HashMap::new();
    let mut failing = Vec::new();
    let mut current = "";
    let mut index = 0;
    while index < lines.len() {
        let text = lines[index].text;
        let mut end = index + 1;
        if let Some(name) = HEADINGS.iter().find_map(|heading| text.strip_prefix(heading)) {
            current = name.trim_start();
            running.entry(current).or_default().headings.push(index);
        } else if let Some((verdict, name)) = verdict(text) {
            let test = running.remove(name).unwrap_or_default();
            if verdict == "FAIL" {
                failing.extend(test.turns(lines, index));
            }
            conclude(lines, index, verdict, test);
            current = "";
        } else if is_test_log(text) || is_program_log(text) {
            if is_test_log(text) {
                end = block_end(lines, index, |next| indent(next) < indent(text) + 4 || verdict(next).is_some());
                // Testify gives the location and a heading first, and the test's own message last.
                let first = (index + 2).min(end);
                message(&mut lines[first..end]);
                for line in lines[first..end].iter_mut().filter(|line| line.text.contains("\tMessages:")) {
                    line.fate = Fate::Keep;
                }
            } else {
                lines[index].fate = Fate::Bulk;
            }
            if let Some(test) = running.get_mut(current) {
                test.logs.push(index..end);
            }
        } else if starts_with_any(text, &["ok  \t", "FAIL\t", "?   \t"]) {
            failing.extend(std::mem::take(&mut running).values().flat_map(|test| test.turns(lines, index)));
            if text.ends_with("[no test files]") || text.ends_with("[no tests to run]") {
                lines[index].omit(Noise::EmptySuite);
            } else if text.starts_with("ok") && !text.contains("coverage:") {
                lines[index].omit(Noise::PassingSuite);
            }
        } else if matches!(text, "PASS" | "FAIL") {
            lines[index].omit(Noise::Uncounted);
        }
        index = end;
    }
    failing.extend(running.values().flat_map(|test| test.turns(lines, lines.len())));
    restore_program_logs(lines, failing);
    for log in lines.split_mut(|line| indent(line.text) < 4 || verdict(line.text).is_some()) {
        let middle = log.get_mut(LOG_ENDS..log.len().saturating_sub(LOG_ENDS)).unwrap_or_default();
        middle.iter_mut().filter(|line| line.fate == Fate::Keep).for_each(|line| line.fate = Fate::Detail);
    }
    goroutines::sift(lines);
}

fn conclude(lines: &mut [Line], verdict_index: usize, verdict: &str, test: Running) {
    let passed = verdict == "PASS";
    for index in test.headings {
        let introduces_output = !starts_with_any(text_at(lines, index + 1).trim_start(), &["=== ", "--- "]);
        // The output of parallel tests alternates, and only its heading says whose it is.
        lines[index].fate = match (introduces_output, passed) {
            (true, true) => Fate::Drop(Noise::PassingOutput),
            (true, false) => Fate::Detail,
            (false, _) => Fate::Drop(Noise::Uncounted),
        };
    }
    if passed {
        lines[verdict_index].omit(Noise::PassingTest);
        test.logs.into_iter().for_each(|log| mark(&mut lines[log], Fate::Drop(Noise::PassingOutput)));
    } else if verdict == "SKIP" {
        lines[verdict_index].fate = Fate::Context;
        test.logs.into_iter().for_each(|log| mark(&mut lines[log], Fate::Context));
    }
}

/// No heading says whose these are, so one under a passing test may be from its parent or a parallel test.
fn restore_program_logs(lines: &mut [Line], mut failing: Vec<Range<usize>>) {
    failing.sort_unstable_by_key(|turn| turn.start);
    let mut done = 0;
    for turn in failing {
        let new = turn.start.max(done)..turn.end.max(done);
        done = new.end;
        for line in lines[new].iter_mut().filter(|line| line.is_dropped() && is_program_log(line.text)) {
            line.fate = Fate::Bulk;
        }
    }
}

/// The verdict and name in `--- PASS: TestName (0.00s)`.
fn verdict(text: &str) -> Option<(&str, &str)> {
    let (verdict, rest) = text.trim_start().strip_prefix("--- ")?.split_once(": ")?;
    matches!(verdict, "PASS" | "FAIL" | "SKIP").then_some((verdict, rest.split(' ').next()?))
}

/// What `t.Log` and `t.Error` write.
fn is_test_log(text: &str) -> bool {
    text.starts_with("    ") && located(text).is_some_and(|(path, _)| path.ends_with(".go"))
}

/// What the `log` and `slog` packages write. Other lines may be the compiler's or the race detector's.
fn is_program_log(text: &str) -> bool {
    starts_with_any(text, &["time=", "{\"time\":", "{\"level\":"])
        || text.get(..19).is_some_and(|stamp| stamp.starts_with("20") && is_made_of(stamp, "0123456789/:"))
}
