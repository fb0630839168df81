//! Jest.

use std::collections::HashSet;

use super::vitest;
use crate::line::{Fate, Line, Noise, block_end, mark, message, printed};
use crate::rule::Rule;
use crate::stack;
use crate::text::{gutter, starts_with_any, starts_within};

pub const RULE: Rule = Rule {
    is_own: |command| command.is(&["jest", "vitest"]),
    is_signature: |text| {
        let is_suite = suite(text).is_some_and(|(_, path)| path.contains(".test.") || path.contains(".spec."));
        is_suite || text.starts_with("Test Suites: ") || vitest::is_signature(text)
    },
    sift: |lines| {
        // One command may run both, and their reports differ too little to mix.
        for run in lines.split_inclusive_mut(|line| starts_with_any(line.text, &["Test Suites: ", " Test Files "])) {
            if run.iter().any(|line| vitest::is_signature(line.text)) { vitest::sift(run) } else { sift(run) }
        }
    },
};

fn sift(lines: &mut [Line]) {
    let suites: Vec<_> = lines.iter().filter_map(|line| suite(line.text)).collect();
    // Whoever runs one file wants what it prints.
    let passing: HashSet<&str> = suites.iter().filter(|it| it.0 && suites.len() > 1).map(|it| it.1).collect();
    let mut reported = HashSet::new();
    let (mut file, mut in_summary, mut index) = ("", false, 0);
    while index < lines.len() {
        let text = lines[index].text;
        let mut end = index + 1;
        if let Some((passed, path)) = suite(text) {
            file = path;
            end = block_end(lines, index, |text| !text.starts_with("  ") || starts_block(text));
            sift_tree(&mut lines[index + 1..end], passed);
            if passed {
                lines[index].omit(Noise::PassingSuite);
            } else if !reported.insert((file, "")) && in_summary {
                lines[index].omit(Noise::Repeat);
            }
        } else if starts_block(text) {
            end = block_end(lines, index, |text| starts_within(text, 2));
            let block = &mut lines[index..end];
            if text == "  ● Console" {
                sift_console(block, passing.contains(file));
            } else if text.starts_with("  console.") {
                let from_passing = block.iter().filter_map(|line| frame_path(line.text)).any(|it| passing.contains(it));
                sift_console(block, from_passing);
            } else if !reported.insert((file, text)) && in_summary {
                mark(block, Fate::Drop(Noise::Repeat));
            } else {
                sift_failure(&mut block[1..], "at ");
            }
        } else if text == "Summary of all failing tests" {
            in_summary = true;
            lines[index].omit(Noise::Uncounted);
        }
        index = end;
    }
}

/// Whether the suite passed, and its file. With colour the verdict has a space on each side.
fn suite(text: &str) -> Option<(bool, &str)> {
    let (verdict, rest) = text.strip_prefix(' ').unwrap_or(text).split_at_checked(5)?;
    let path = || rest.split(" (").next()?.split_whitespace().last().filter(|path| path.contains('.'));
    matches!(verdict, "PASS " | "FAIL ").then(path)?.map(|path| (verdict == "PASS ", path))
}

fn starts_block(text: &str) -> bool {
    starts_with_any(text, &["  ● ", "  console."])
}

fn frame_path(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix("at ")?.rsplit('(').next()?.split(':').next()
}

/// The names that `--verbose` lists under a suite.
fn sift_tree(lines: &mut [Line], passed: bool) {
    for line in lines {
        line.fate = match line.text.trim_start().chars().next() {
            Some('✓' | '√') => Fate::Drop(Noise::PassingTest),
            Some('○' | '✎') => Fate::Context,
            _ if passed => Fate::Drop(Noise::PassingOutput),
            _ => Fate::Context,
        };
    }
}

fn sift_console(lines: &mut [Line], from_passing_suite: bool) {
    if from_passing_suite { mark(lines, Fate::Drop(Noise::PassingOutput)) } else { printed(lines) }
}

/// A message, then quoted source and frames that start with `frame`.
pub fn sift_failure(lines: &mut [Line], frame: &str) {
    // A diff of a table has bars too, but no carets under them.
    let is_caret = |line: &Line| gutter(line.text) == Some("") && line.text.ends_with(" ^");
    message(lines);
    for index in 1..lines.len() {
        if !is_caret(&lines[index]) {
            continue;
        }
        let is_source = |line: &&mut Line| gutter(line.text).is_some_and(|number| !number.is_empty());
        let (before, after) = lines.split_at_mut(index);
        before.iter_mut().rev().skip(1).take_while(is_source).for_each(|line| line.omit(Noise::Source));
        after.iter_mut().skip(1).take_while(is_source).for_each(|line| line.omit(Noise::Source));
        lines[index].omit(Noise::Uncounted);
        if gutter(lines[index - 1].text).is_some() {
            lines[index - 1].fate = Fate::Detail;
        }
    }
    stack::javascript(lines, frame);
}
