//! Gradle.

use crate::line::{Fate, Line, Noise, block_end, mark, text_at};
use crate::rule::Rule;
use crate::stack;
use crate::text::starts_with_any;

const CHATTER: [&str; 9] = [
    "Welcome to Gradle ",
    "For more details see https://docs.gradle.org/",
    "Starting a Gradle Daemon",
    "To honour the JVM settings ",
    "Daemon will be stopped ",
    "Download https://",
    "Downloading https://",
    "> Run with --",
    "> Get more help at ",
];

pub const RULE: Rule = Rule {
    is_own: |command| command.is(&["gradle", "gradlew"]),
    is_signature: |text| starts_with_any(text, &["> Task :", "BUILD FAILED in ", "BUILD SUCCESSFUL in "]),
    sift,
};

fn sift(lines: &mut [Line]) {
    stack::jvm(lines);
    let mut index = 0;
    while index < lines.len() {
        let (text, next) = (lines[index].text, text_at(lines, index + 1));
        let is_test = !text.starts_with([' ', '>']) && text.contains(" > ");
        let mut end = index + 1;
        if text.starts_with("> Task :") {
            // A task that printed something keeps its heading, and so does the one that never ended.
            let is_silent = end < lines.len() && (next.is_empty() || next.starts_with("> Task :"));
            if is_silent && !text.ends_with(" FAILED") {
                lines[index].omit(Noise::Progress);
            }
        } else if is_test && text.ends_with(" PASSED") {
            lines[index].omit(Noise::PassingTest);
        } else if is_test && text.ends_with(" SKIPPED") {
            lines[index].fate = Fate::Context;
        } else if text == "Here are the highlights of this release:" {
            end = block_end(lines, index, |text| !text.starts_with(" - "));
            mark(&mut lines[index..end], Fate::Drop(Noise::Progress));
        } else if starts_with_any(text, &CHATTER) || (text == "* Try:" && starts_with_any(next, &CHATTER)) {
            lines[index].omit(Noise::Progress);
        }
        index = end;
    }
}
