//! What every rule does with a stack trace of one line a frame.

use crate::line::{Fate, Line, Noise, block_end};
use crate::text::{contains_any, starts_with_any};

const JVM_LIBRARIES: [&str; 13] = [
    "java.",
    "jdk.",
    "sun.",
    "junit.",
    "org.junit.",
    "org.opentest4j.",
    "org.testng.",
    "org.assertj.",
    "org.hamcrest.",
    "org.apache.maven.",
    "org.codehaus.plexus.",
    "org.gradle.",
    "worker.org.gradle.",
];

/// Keeps the project's frames: the innermost is where it failed, and the outermost is the test.
fn sift(frames: &mut [&mut Line], is_library: fn(&str) -> bool) {
    let is_own = |frame: &&mut Line| !is_library(frame.text);
    let first = frames.iter().position(is_own).unwrap_or(0);
    let last = frames.iter().rposition(is_own).unwrap_or(0);
    for (index, frame) in frames.iter_mut().enumerate() {
        frame.fate = match index {
            _ if index == first || index == last => Fate::Keep,
            _ if is_library(frame.text) => Fate::Drop(Noise::Frame),
            _ => Fate::Context,
        };
    }
}

/// Sifts the lines of one failure that start with `prefix`.
pub fn javascript(lines: &mut [Line], prefix: &str) {
    let mut frames: Vec<_> = lines.iter_mut().filter(|line| line.text.trim_start().starts_with(prefix)).collect();
    sift(&mut frames, |text| contains_any(text, &["node_modules/", "(node:", " node:", "(<anonymous>)"]));
}

/// Sifts every Java trace in a log.
pub fn jvm(lines: &mut [Line]) {
    let is_frame = |text: &str| text.starts_with([' ', '\t']) && text.trim_start().starts_with("at ");
    let is_library = |text: &str| {
        let method = text.trim_start().trim_start_matches("at ").trim_start_matches("app//");
        starts_with_any(method, &JVM_LIBRARIES)
    };
    let mut index = 0;
    while index < lines.len() {
        if is_frame(lines[index].text) {
            let end = block_end(lines, index, |text| !is_frame(text));
            sift(&mut lines[index..end].iter_mut().collect::<Vec<_>>(), is_library);
            index = end;
        }
        index += 1;
    }
}
