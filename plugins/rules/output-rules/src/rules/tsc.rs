//! The TypeScript compiler, plain and `--pretty`.

use std::collections::HashMap;

use crate::line::{Fate, Line, Noise, block_end, mark, text_at};
use crate::rule::Rule;
use crate::text::{is_made_of, is_number};

pub const RULE: Rule = Rule {
    is_own: |command| command.is(&["tsc", "tsgo", "vue-tsc"]),
    is_signature: |text| error(text).is_some(),
    sift,
};

fn sift(lines: &mut [Line]) {
    let mut last_message: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut index = 0;
    while index < lines.len() {
        let text = lines[index].text;
        let mut end = index + 1;
        if let Some((code, message)) = error(text) {
            end = block_end(lines, index, |text| !text.starts_with("  ") || error(text).is_some());
            let reasons = &mut lines[index + 1..end];
            let whole: Vec<&str> = [message].into_iter().chain(reasons.iter().map(|line| line.text)).collect();
            if last_message.get(code) == Some(&whole) {
                mark(reasons, Fate::Drop(Noise::Repeat));
                lines[index] = Line { text: &text[..text.len() - message.len() - ": ".len()], fate: Fate::Again };
            } else {
                mark(reasons, Fate::Context);
                // Each reason explains the one above it, so the last is the cause.
                if let Some(cause) = reasons.last_mut() {
                    cause.fate = Fate::Detail;
                }
                last_message.insert(code, whole);
            }
        } else if is_made_of(text_at(lines, end), "~") && text.split_whitespace().next().is_some_and(is_number) {
            end += 1;
            mark(&mut lines[index..end], Fate::Drop(Noise::Source));
            if let Some(before) = lines[..index].last_mut().filter(|line| line.is_blank()) {
                before.omit(Noise::Uncounted);
            }
        } else if text == "Errors  Files" {
            end = block_end(lines, index, |text| !text.split_whitespace().next().is_some_and(is_number));
            mark(&mut lines[index..end], Fate::Drop(Noise::Repeat));
        }
        index = end;
    }
}

/// The number and message in `file.ts(3,14): error TS2322: message`.
fn error(text: &str) -> Option<(&str, &str)> {
    text.split_once(" error TS")?.1.split_once(": ").filter(|(code, _)| is_number(code))
}
