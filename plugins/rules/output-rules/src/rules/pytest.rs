//! Pytest, with xdist.

use std::collections::HashSet;

use super::python_traceback;
use crate::line::{Fate, Line, Noise, block_end, text_at};
use crate::rule::Rule;
use crate::text::{contains_any, is_made_of, starts_with_any};

const PREAMBLE: [&str; 6] =
    ["cachedir: ", "configfile: ", "testpaths: ", "plugins: ", "created: ", "scheduling tests via "];
const START: &str = "test session starts";

pub const RULE: Rule = Rule {
    is_own: |command| command.is(&["pytest", "py.test"]),
    is_signature: |text| matches!(title(text), Some(START | "short test summary info")),
    sift,
};

fn sift(lines: &mut [Line]) {
    // A run that was killed has no reports, and only its progress tells what failed.
    let has_reports = lines.iter().any(|line| python_traceback::name(line.text).is_some());
    let mut shown = HashSet::new();
    let mut start = 0;
    for end in headings(lines).into_iter().chain([lines.len()]).filter(|&end| end > 0) {
        let section = &mut lines[start..end];
        let heading = title(section[0].text);
        if heading.is_some() {
            section[0].text = python_traceback::short_rule(section[0].text, '=');
        }
        match heading {
            Some("FAILURES" | "ERRORS") => python_traceback::reports(&mut section[1..], &mut shown),
            Some("warnings summary") => sift_warnings(&mut section[1..]),
            Some("short test summary info") => sift_summary(section, has_reports),
            Some("PASSES" | "XFAILURES") => {}
            Some(title) if is_total(title) => {}
            _ => sift_progress(section, has_reports),
        }
        start = end;
    }
}

/// Where the sections begin. A test may print titles too, or a whole run of pytest, and they are part of its report.
fn headings(lines: &[Line]) -> Vec<usize> {
    let mut headings = Vec::new();
    // Once a run's reports have begun, the headings after this many may turn out to be printed ones.
    let mut certain = None;
    for (index, title) in lines.iter().enumerate().filter_map(|(index, line)| Some((index, title(line.text)?))) {
        match certain {
            Some(_) if is_total(title) && ends_run(lines, index) => certain = None,
            // Pytest puts neither within a run, so the reports have not ended.
            Some(count) if is_total(title) || title == START => {
                headings.truncate(count);
                continue;
            }
            _ if matches!(title, "FAILURES" | "ERRORS") => certain = Some(headings.len() + 1),
            None if matches!(title, "PASSES" | "XFAILURES") => certain = Some(headings.len() + 1),
            _ => {}
        }
        headings.push(index);
    }
    headings
}

/// Whether no more of the same run follows these totals.
fn ends_run(lines: &[Line], total: usize) -> bool {
    let next = block_end(lines, total, |text| title(text).or(python_traceback::name(text)).is_some());
    next == lines.len() || title(text_at(lines, next)) == Some(START)
}

fn is_total(title: &str) -> bool {
    title.starts_with("no tests ran in ")
        || (title.contains(" in ") && contains_any(title, &["passed", "failed", "error", "skipped", "deselected"]))
}

/// Only pytest's own titles, since tests print banners too.
fn title(text: &str) -> Option<&str> {
    let title = text.strip_prefix("==")?.strip_suffix('=')?.trim_matches('=').trim();
    let is_known = matches!(title, "FAILURES" | "ERRORS" | "PASSES" | "XFAILURES" | "tests coverage")
        || matches!(title, START | "warnings summary" | "short test summary info")
        || title.starts_with("slowest ");
    (is_total(title) || is_known).then_some(title)
}

fn sift_progress(lines: &mut [Line], has_reports: bool) {
    let finished: HashSet<&str> = lines.iter().filter_map(|line| Some(worker_verdict(line.text)?.1)).collect();
    for line in lines {
        let (text, has_percentage) = match line.text.strip_suffix("%]").and_then(|text| text.rsplit_once('[')) {
            Some((text, _)) => (text.trim_end(), true),
            None => (line.text.trim_end(), false),
        };
        let last_word = text.rsplit(' ').next().unwrap_or(text);
        let verdict = worker_verdict(text).map_or(if text.contains("::") { last_word } else { "" }, |it| it.0);
        let marks = if has_reports { ".sxXFE" } else { ".sxX" };
        match verdict {
            "PASSED" => line.omit(Noise::PassingTest),
            "FAILED" | "ERROR" if has_reports => line.omit(Noise::Repeat),
            _ if has_percentage && is_made_of(last_word, marks) => line.omit(Noise::Progress),
            _ if finished.contains(text) => line.omit(Noise::Uncounted),
            _ if starts_with_any(text, &PREAMBLE) => line.omit(Noise::Progress),
            _ if contains_any(text, &[" SKIPPED", " XFAIL"]) => line.fate = Fate::Context,
            _ => {}
        }
        if has_percentage && !line.is_dropped() {
            line.text = text;
        }
    }
}

/// The verdict and test in `[gw1] [ 10%] PASSED test`.
fn worker_verdict(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("[gw")?.split_once("%] ")?.1.trim_end().split_once(' ')
}

/// Each warning comes under a list of the tests that met it, of which the first will do.
fn sift_warnings(lines: &mut [Line]) {
    let mut follows_test = false;
    for line in lines {
        let is_test = !line.text.starts_with(' ') && contains_any(line.text, &[".py::", ".py: "]);
        match line.text {
            text if text.starts_with("-- Docs: ") => line.omit(Noise::Uncounted),
            _ if is_test && follows_test => line.omit(Noise::Repeat),
            text if is_test || text.starts_with("  ") => line.fate = Fate::Context,
            _ => {}
        }
        follows_test = is_test;
    }
}

fn sift_summary(lines: &mut [Line], has_reports: bool) {
    for line in lines {
        match line.text.split(' ').next() {
            Some("PASSED") => line.omit(Noise::PassingOutput),
            Some("FAILED" | "ERROR") if has_reports => line.fate = Fate::Context,
            Some("SKIPPED" | "XFAIL") => line.fate = Fate::Context,
            _ => {}
        }
    }
}
