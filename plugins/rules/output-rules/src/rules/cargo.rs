//! Cargo, with rustc's diagnostics, the standard test harness and nextest.

use std::collections::HashSet;

use super::rust_panic;
use crate::line::{Fate, Line, Noise, block_end, mark, omit_as_one, text_at};
use crate::rule::Rule;
use crate::text::{gutter, is_made_of, starts_with_any, starts_within};
use crate::warnings::Warnings;

const PROGRESS: [&str; 8] = [
    "   Compiling ",
    "    Checking ",
    " Documenting ",
    " Downloading ",
    "  Downloaded ",
    "       Fresh ",
    "    Blocking ",
    " Nextest run ID ",
];

pub const RULE: Rule = Rule {
    is_own: |command| command.is(&["cargo", "cross", "rustc"]),
    is_signature: |text| {
        starts_with_any(text, &["test result: ", "error: could not compile `", "    Finished `"])
            || (text.starts_with("   Compiling ") && text.contains(" v"))
    },
    sift,
};

fn sift(lines: &mut [Line]) {
    let failed = lines.iter().any(|line| starts_with_any(line.text, &["error:", "error[", "test result: FAILED"]));
    let mut warnings = Warnings::new(failed);
    let reported: HashSet<&str> = lines.iter().filter_map(|line| report_name(line.text)).collect();
    let mut index = 0;
    while index < lines.len() {
        let text = lines[index].text;
        let mut end = index + 1;
        if report_name(text).is_some() {
            end = block_end(lines, index, |text| {
                report_name(text).is_some() || text == "failures:" || text.starts_with("test result: ")
            });
            rust_panic::report(&mut lines[index + 1..end]);
        } else if nextest_status(text).is_some() && text_at(lines, end).ends_with(" ───") {
            end = block_end(lines, index, |text| starts_within(text, 1) || nextest_status(text).is_some());
            sift_nextest_report(&mut lines[index + 1..end]);
        } else if starts_with_any(text, &["warning", "error"]) && text_at(lines, end).trim_start().starts_with("--> ") {
            end = block_end(lines, end, |text| !continues_diagnostic(text));
            if text.starts_with("warning") {
                warnings.sift(&mut lines[index..end], 2);
            } else {
                for line in &mut lines[index + 2..end] {
                    // The label under the carets often says more than the headline.
                    line.fate = if line.text.contains('^') { Fate::Detail } else { Fate::Context };
                }
            }
        } else if text.trim_start() == "stack backtrace:" {
            end += rust_panic::backtrace(&mut lines[end..]);
        } else if is_empty_suite(&lines[index..]) {
            end = index + 5;
            omit_as_one(&mut lines[index..end], Noise::EmptySuite);
        } else if let Some(fate) = judge(text, &reported) {
            lines[index].fate = fate;
        }
        index = end;
    }
}

fn judge(text: &str, reported: &HashSet<&str>) -> Option<Fate> {
    if let Some(test) = text.strip_prefix("test ")
        && let Some((name, outcome)) = test.split_once(" ... ")
    {
        return match outcome {
            "ok" => Some(Fate::Drop(Noise::PassingTest)),
            "FAILED" if reported.contains(name) => Some(Fate::Context),
            _ => outcome.starts_with("ignored").then_some(Fate::Context),
        };
    }
    let is_dots = text.starts_with('.') && is_made_of(text, ".i/0123456789");
    match nextest_status(text) {
        Some("PASS") => Some(Fate::Drop(Noise::PassingTest)),
        _ if is_dots || starts_with_any(text, &PROGRESS) => Some(Fate::Drop(Noise::Progress)),
        _ => reported.contains(text.trim_start()).then_some(Fate::Context),
    }
}

fn report_name(text: &str) -> Option<&str> {
    text.strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

/// The first word of `PASS [   0.042s] name`.
fn nextest_status(text: &str) -> Option<&str> {
    let (status, rest) = text.split_at_checked(12)?;
    let status = status.trim_start();
    (rest.starts_with(" [") && rest.contains("s] ") && status.starts_with(char::is_uppercase)).then_some(status)
}

/// Nextest runs the harness once a test, and so repeats its frame around each failure.
fn sift_nextest_report(lines: &mut [Line]) {
    let name = lines.iter().find_map(|line| line.text.strip_prefix("    test ")?.strip_suffix(" ... FAILED"));
    let is_frame = |text: &str| {
        let text = text.trim_start();
        matches!(text, "" | "running 1 test" | "failures:" | "stdout ───" | "stderr ───")
            || text.starts_with("test result: FAILED. 0 passed; 1 failed")
            || name
                .is_some_and(|name| text == name || text.strip_prefix("test ").is_some_and(|it| it.starts_with(name)))
    };
    let end = lines.iter().rposition(|line| !is_frame(line.text)).map_or(0, |last| last + 1);
    rust_panic::report(&mut lines[..end]);
    mark(&mut lines[end..], Fate::Drop(Noise::Uncounted));
    lines.iter_mut().filter(|line| is_frame(line.text)).for_each(|line| line.omit(Noise::Uncounted));
}

fn continues_diagnostic(text: &str) -> bool {
    let is_suggestion = text.starts_with(|character: char| character.is_ascii_digit());
    gutter(text).is_some()
        || is_suggestion
        || starts_with_any(text, &["help", "note", "..."])
        || (text.starts_with(' ') && !text.trim_start().starts_with(char::is_uppercase))
}

fn is_empty_suite(lines: &[Line]) -> bool {
    text_at(lines, 2) == "running 0 tests"
        && starts_with_any(text_at(lines, 0), &["     Running ", "   Doc-tests "])
        && text_at(lines, 4).starts_with("test result: ok. 0 passed")
}
