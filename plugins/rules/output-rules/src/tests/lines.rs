//! The rule that users configure.

use reeve_plugin::Arguments;
use reeve_plugin::serde_json::{Value, json};

use crate::rules::lines::{Options, apply};

fn run(command: &str, options: Value) -> reeve_plugin::Result<Option<String>> {
    let log = format!("start\n{}DEBUG disk is full\n[exit code 1]", "\x1b[2mDEBUG\x1b[0m tick\n".repeat(100));
    apply(&[command], &log, Options::from_json(options).unwrap())
}

#[test]
fn keep_beats_drop() {
    let short = run("deploy", json!({ "drop": ["^DEBUG", "exit"], "keep": ["(?i)FULL"] })).unwrap();
    assert_eq!(short.unwrap(), "start\nDEBUG disk is full\n[100 lines omitted]\n[exit code 1]");
}

#[test]
fn keep_alone_drops_the_rest() {
    let short = run("deploy", json!({ "keep": ["full$"] })).unwrap();
    assert_eq!(short.unwrap(), "DEBUG disk is full\n[101 lines omitted]\n[exit code 1]");
}

#[test]
fn commands_match_by_whole_words() {
    let applies = |command, prefix| run(command, json!({ "commands": [prefix], "drop": ["tick"] })).unwrap().is_some();
    assert!(applies("cd ops && TZ=UTC ./bin/deploy staging now", "./bin/deploy staging"));
    assert!(applies("timeout 60 ./bin/deploy", "deploy"));
    assert!(!applies("deploy-all", "deploy"));
    assert!(!applies("echo deploy", "deploy"));
}

#[test]
fn no_pattern_drops_nothing() {
    assert_eq!(run("deploy", json!({})).unwrap(), None);
}

#[test]
fn a_bad_pattern_is_named() {
    let error = run("deploy", json!({ "drop": ["(tick"] })).unwrap_err();
    assert!(format!("{error:?}").contains("`(tick` in `drop` is not valid"), "{error:?}");
}
