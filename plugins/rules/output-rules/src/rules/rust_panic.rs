//! The report of one failed Rust test.

use crate::line::{Fate, Line, Noise, block_end, mark, message, omit_as_one, printed, text_at};
use crate::text::{contains_any, is_number, starts_with_any};

const STANDARD_LIBRARY: [&str; 6] = ["core::", "std::", "alloc::", "test::", "__", "rust_begin_unwind"];
const REASONS: [&str; 4] = ["Error: ", "error: ", "error[", "note: test did not panic"];
const HINTS: [&str; 2] = ["note: run with `RUST_BACKTRACE=", "note: Some details are omitted"];

pub fn report(lines: &mut [Line]) {
    let is_panic = |text: &str| text.trim_start().starts_with("thread '") && text.contains(" panicked at ");
    let is_reason = |text: &str| is_panic(text) || starts_with_any(text.trim_start(), &REASONS);
    // A test that crashed gives no reason, and its last words are the best there is.
    let last_words = || lines.iter().rposition(|line| !line.is_blank()).unwrap_or(0).saturating_sub(2);
    let mut start = lines.iter().position(|line| is_reason(line.text)).unwrap_or_else(last_words);
    printed(&mut lines[..start]);
    while start < lines.len() {
        let end = block_end(lines, start, is_reason);
        let trace = block_end(&lines[..end], start, |text| text.trim_start() == "stack backtrace:");
        let first = start + usize::from(is_panic(lines[start].text));
        message(&mut lines[first..trace]);
        if trace < end {
            lines[trace].fate = Fate::Context;
            backtrace(&mut lines[trace + 1..end]);
        }
        start = end;
    }
    for line in lines.iter_mut().filter(|line| starts_with_any(line.text.trim_start(), &HINTS)) {
        line.omit(Noise::Uncounted);
    }
}

/// Sifts the frames that the lines start with, and says how many lines they take.
pub fn backtrace(lines: &mut [Line]) -> usize {
    let (mut index, mut own_fate) = (0, Fate::Keep);
    while let Some((number, function)) = text_at(lines, index).trim_start().split_once(": ")
        && is_number(number)
    {
        let place = text_at(lines, index + 1).trim_start().strip_prefix("at ");
        let end = index + 1 + usize::from(place.is_some());
        let is_library = match place {
            Some(path) => contains_any(path, &["/rustc/", "/rustlib/", "/.cargo/registry/"]),
            None => starts_with_any(function, &STANDARD_LIBRARY),
        };
        if is_library {
            omit_as_one(&mut lines[index..end], Noise::Frame);
        } else {
            mark(&mut lines[index..end], own_fate);
            own_fate = Fate::Context;
        }
        index = end;
    }
    index
}
