//! Which commands the rules apply to.

use super::captures::CAPTURES;
use super::{assert_has, capture, shorten};

#[test]
fn a_tool_is_recognised_however_it_is_started() {
    let log = capture("cargo-test");
    for command in [
        "cd crates/shop && RUST_LOG='a b' timeout 60 ~/.cargo/bin/cargo +nightly test 2>&1",
        "cargo test 2>&1 | tee test.log",
        "cargo test |& cat",
        "(cargo build; cargo test) || true",
        "bash -lc 'cargo test'",
        "git stash && cargo test # then cat it | grep",
        "cargo test 'a | grep b' \\\n  --lib",
        "sed -i s/a/b/ src/lib.rs && cargo test",
        "cat > notes <<'END'\ngrep this; isn't run\nEND\ncargo test",
        "cargo test -p $(cat name | head -1)",
        "for i in 1 2; do cargo test; done",
        "git ls-files | xargs cargo test",
    ] {
        assert_has(&shorten(command, &log), &["[300 passing tests, "]);
    }
}

#[test]
fn a_wrapper_gets_the_rule_of_the_tool_that_it_ran() {
    for it in &CAPTURES {
        let log = capture(it.name);
        assert_eq!(shorten("./scripts/ci.sh", &log), shorten(it.command, &log), "{}", it.name);
    }
}

#[test]
fn text_that_was_asked_for_is_left_alone() {
    let log = ["cargo-test", "pytest-verbose", "go-test-verbose", "gcc", "pip-install"].map(capture).concat();
    for command in [
        "cat build.log",
        "cat < build.log | tee copy",
        "/usr/bin/tail -n 500 build.log",
        "sed -n 1,900p build.log",
        "git -C shop diff",
        "grep -r test logs | tee found",
        "find . -name '*.log' | xargs cat",
        "sh -c 'cat build.log'",
        "echo \"$(cat build.log)\"",
        "docker logs ci",
        "cargo test | grep ok",
        "cargo test 2>&1 | tee log | tail -400",
        "(cargo test) | python3 filter.py",
        "cargo test > log; cat log",
        "git diff && cargo test",
        "cargo tree",
        "cargo nextest list",
        "cargo test -- --list",
        "python3.12 -m pytest --collect-only",
        "npm test -- --listTests",
        "go test -json ./...",
        "make -n",
        "./gradlew :app:dependencies",
        "mvn dependency:tree",
    ] {
        assert!(shorten(command, &log) == log, "{command}");
    }
}

#[test]
fn output_of_no_known_tool_is_left_alone() {
    let log = "\x1b[1mCollecting stamps\x1b[0m\n ✓ done\nSetting up shop\nPASS\n....\n".repeat(200);
    assert_eq!(shorten("make all", &log), log);
}

#[test]
fn a_log_inside_a_test_runners_output_is_not_that_tools() {
    let log = capture("pytest-verbose");
    assert_eq!(shorten("cargo test", &log), log);
}

#[test]
fn each_tool_in_a_chain_meets_its_rule() {
    let log = capture("npm-install").replace("[exit code 0]\n", "") + &capture("jest-verbose");
    let short = shorten("npm ci && npm test", &log);
    assert_has(&short, &["added 71 packages", "601 passing tests", "progress lines omitted]\n", "Received: 300"]);
    assert!(short.len() < log.len() / 10, "{short}");
}

#[test]
fn the_manifest_declares_the_rules_in_the_order_that_is_tested() {
    let manifest = include_str!("../../plugin.toml").lines();
    let declared: Vec<_> = manifest.filter_map(|line| line.strip_prefix("name = \"")?.strip_suffix('"')).collect();
    let exported: Vec<_> = crate::RULES.iter().map(|(name, _)| *name).chain(["lines"]).collect();
    assert_eq!(declared[1..], exported);
}
