//! The stacks that Go prints after a panic or a timeout.

use std::collections::HashSet;

use crate::line::{Fate, Line, Noise, mark, omit_as_one, text_at};
use crate::text::starts_with_any;

const HARNESS: [&str; 4] = ["testing.", "runtime.", "runtime/debug.", "panic("];

pub fn sift(lines: &mut [Line]) {
    let mut seen = HashSet::new();
    let mut index = 0;
    while index < lines.len() {
        let (start, heading) = (index, lines[index].text);
        index += 1;
        if !(heading.starts_with("goroutine ") && heading.ends_with("]:")) {
            continue;
        }
        let mut places = Vec::new();
        // A frame is its function and then its place.
        while let Some(place) = text_at(lines, index + 1).strip_prefix('\t') {
            let frame = &mut lines[index..index + 2];
            let function = frame[0].text.trim_start_matches("created by ");
            if starts_with_any(function, &HARNESS) || place.starts_with("_testmain.go") {
                omit_as_one(frame, Noise::Frame);
            } else {
                mark(frame, if heading.ends_with("[running]:") { Fate::Keep } else { Fate::Context });
                places.push(place);
            }
            index += 2;
        }
        if places.is_empty() {
            lines[start].omit(Noise::Uncounted);
        } else if !seen.insert(places) {
            mark(&mut lines[start..index], Fate::Drop(Noise::Repeat));
        }
    }
}
