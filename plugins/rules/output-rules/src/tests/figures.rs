//! The rules on real output.

use super::captures::CAPTURES;
use super::{assert_has, capture, shorten};
use crate::log::plain;

/// The manifest's `min_bytes`.
const MIN_BYTES: usize = 2000;

fn removed_percent(before: &str, after: &str) -> usize {
    100 * (before.len() - after.len()) / before.len()
}

#[test]
fn every_failure_survives() {
    for it in &CAPTURES {
        let log = capture(it.name);
        let short = shorten(it.command, &log);
        assert_has(&short, it.facts);
        assert_eq!(short.lines().last(), log.lines().last(), "{}", it.name);
    }
}

#[test]
fn every_compiler_error_keeps_its_place() {
    let is_compiler = |name: &str| ["tsc", "gcc", "clang", "cmake"].iter().any(|tool| name.starts_with(tool));
    for it in CAPTURES.iter().filter(|it| is_compiler(it.name)) {
        let log = capture(it.name);
        let plain = plain(&log);
        let places: Vec<_> = plain
            .lines()
            .filter_map(|line| Some(&line[..line.find(" error:").or(line.find(" error TS"))? + 6]))
            .collect();
        assert!(places.len() >= 2, "{}", it.name);
        assert_has(&shorten(it.command, &log), &places);
    }
}

/// Prints the table in the docs.
#[test]
fn shares_removed() {
    println!("| Capture | Bytes | Left | Removed |\n|---|--:|--:|--:|");
    for it in &CAPTURES {
        let log = capture(it.name);
        let short = shorten(it.command, &log);
        let removed = removed_percent(&log, &short);
        if log.len() >= MIN_BYTES {
            println!("| `{}` | {} | {} | {removed}% |", it.name, log.len(), short.len());
        }
        assert!(removed >= it.floor, "{} lost only {removed}%:\n{short}", it.name);
    }
}
