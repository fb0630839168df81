//! Vitest.

use std::collections::HashSet;

use super::jest;
use crate::line::{Fate, Line, Noise, block_end, mark, printed};
use crate::text::starts_with_any;

pub fn is_signature(text: &str) -> bool {
    starts_with_any(text, &[" RUN  v", " Test Files "])
}

pub fn sift(lines: &mut [Line]) {
    let reported: HashSet<&str> = lines.iter().filter_map(|line| file(line.text.strip_prefix(" FAIL  ")?)).collect();
    let is_finished = lines.last().is_some_and(|line| line.text.starts_with(" Test Files "));
    // Whoever runs one file wants what it prints, and in a run that was killed any file may be to blame.
    let hides_output = is_finished && lines.last().is_some_and(|line| !line.text.ends_with("(1)"));
    let mut index = 0;
    while index < lines.len() {
        let text = lines[index].text;
        let mut end = index + 1;
        if text.starts_with(" FAIL  ") {
            end = block_end(lines, index, |text| starts_with_any(text, &["⎯", " FAIL  ", " Test Files "]));
            jest::sift_failure(&mut lines[index + 1..end], "❯ ");
        } else if let Some(source) = text.strip_prefix("stdout | ").or(text.strip_prefix("stderr | ")) {
            end = block_end(lines, index, str::is_empty);
            if hides_output && file(source).is_some_and(|file| !reported.contains(file)) {
                mark(&mut lines[index..end], Fate::Drop(Noise::PassingOutput));
            } else {
                printed(&mut lines[index..end]);
            }
        } else if text.starts_with('⎯') && text.ends_with("]⎯") {
            lines[index].omit(Noise::Uncounted);
        } else if text.starts_with(' ') {
            match text.trim_start().chars().next() {
                Some('✓') if text.contains(" tests") && !text.contains(" > ") => {
                    lines[index].omit(Noise::PassingSuite)
                }
                Some('✓') if text.contains("(1 test)") => lines[index].omit(Noise::PassingSuite),
                Some('✓') => lines[index].omit(Noise::PassingTest),
                Some('×' | '→') if is_finished && !reported.is_empty() => lines[index].omit(Noise::Repeat),
                Some('↓') => lines[index].fate = Fate::Context,
                Some('❯') if is_finished && text.contains(" failed") => lines[index].fate = Fate::Context,
                _ => {}
            }
        }
        index = end;
    }
}

/// The first word that can be a file, since a project's name may come before it.
fn file(text: &str) -> Option<&str> {
    text.split(' ').find(|word| word.contains('.'))
}
