//! Takes a tool's result apart into lines for a rule, and puts together what the rule left.

use std::borrow::Cow;

use crate::line::{Fate, Line, Noise};
use crate::render;

/// A smaller gain is not worth hiding anything for.
const MIN_GAIN_BYTES: usize = 200;
const MIN_GAIN_PERCENT: usize = 5;
/// Whoever runs this few tests is looking at them, and wants their names and what they print.
const FEW_TESTS: usize = 20;
const TESTS_IN_A_SUITE: usize = 5;

/// The text as a terminal would have left it: no colour, and only the last state of a redrawn line.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') && !text.contains('\r') {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let start = plain.len();
        for state in line.trim_end_matches('\n').rsplit('\r') {
            plain.extend(anstream::adapter::strip_str(state));
            if plain.len() > start {
                break;
            }
        }
        if line.ends_with('\n') {
            plain.push('\n');
        }
    }
    Cow::Owned(plain)
}

/// Has `sift` judge the lines of `plain`, apart from the tool's own remarks.
pub fn shorten(plain: &str, sift: &dyn Fn(&mut [Line])) -> Option<String> {
    let (output, remarks) = split_remarks(plain);
    let mut lines = Vec::with_capacity(output.lines().count());
    lines.extend(output.lines().map(Line::new));
    // What follows a cut does not continue what came before it.
    lines.split_mut(|line| line.text.starts_with("[…")).for_each(sift);
    restore_small_run(&mut lines);

    let shortened = render::fitted(&mut lines) + remarks;
    let gain = plain.len().saturating_sub(shortened.len());
    (gain >= MIN_GAIN_BYTES.max(plain.len() / 100 * MIN_GAIN_PERCENT)).then_some(shortened)
}

/// Splits off the closing lines in square brackets, which are the tool's or an earlier rule's.
fn split_remarks(text: &str) -> (&str, &str) {
    let is_remark = |line: &&str| line.starts_with('[') && line.trim_end().ends_with(']');
    let length: usize = text.split_inclusive('\n').rev().take_while(is_remark).map(str::len).sum();
    text.split_at(text.len() - length)
}

fn restore_small_run(lines: &mut [Line]) {
    let tests = |line: &Line| match line.fate {
        Fate::Drop(Noise::PassingTest) => 1,
        Fate::Drop(Noise::PassingSuite) => TESTS_IN_A_SUITE,
        _ => 0,
    };
    if lines.iter().map(tests).sum::<usize>() > FEW_TESTS {
        return;
    }
    for line in lines {
        match line.fate {
            Fate::Drop(Noise::PassingTest | Noise::PassingSuite) => line.fate = Fate::Context,
            Fate::Drop(Noise::PassingOutput) => line.fate = Fate::Bulk,
            _ => {}
        }
    }
}
