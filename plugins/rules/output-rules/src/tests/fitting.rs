//! Logs with more in them than the host passes on. Each is made by repeating part of a capture.

use super::{assert_has, capture, shorten};

const HOST_LIMIT: usize = 30 << 10;

/// Repeats the failure between `start` and `end` under numbered names, and checks that each keeps its `facts`.
#[track_caller]
fn assert_all_fit(file: &str, command: &str, [start, end, name]: [&str; 3], count: usize, facts: &[&str]) {
    let log = capture(file);
    let (before, rest) = log.split_at(log.find(start).unwrap());
    let (failure, after) = rest.split_at(rest.find(end).unwrap());
    let names: Vec<String> = (0..count).map(|number| format!("{name}{number:03}")).collect();
    let failures: String = names.iter().map(|numbered| failure.replace(name, numbered)).collect();
    assert!(failures.len() > HOST_LIMIT);

    let short = shorten(command, &[before, &failures, after].concat());
    assert!(short.len() < HOST_LIMIT, "{} bytes", short.len());
    assert_has(&short, &names);
    for fact in facts {
        assert!(short.matches(fact).count() >= count, "{fact:?} in:\n{short}");
    }
}

#[test]
fn many_rust_failures_each_keep_their_facts() {
    let failure = ["---- cart::", "---- ledger::", "includes_tax"];
    let facts = ["tax is missing", "left: 300", "right: 360", "src/cart.rs:11:9"];
    assert_all_fit("cargo-test-backtrace", "cargo test", failure, 80, &facts);
}

#[test]
fn many_python_failures_each_keep_their_facts() {
    let failure = ["_________________________ TestImport", "=============================== warn", "reads_export"];
    assert_all_fit("pytest", "pytest", failure, 140, &["Expecting property name", "tests/test_ledger.py:7"]);
}

#[test]
fn many_jest_failures_each_keep_their_facts() {
    let failure = ["  ● cart ›", "PASS src/order", "includes tax"];
    assert_all_fit("jest", "jest", failure, 140, &["Expected: 360", "Received: 300", "cart.test.js:6:27"]);
}

#[test]
fn many_go_failures_each_keep_their_facts() {
    let failure = ["=== RUN   TestTotalIncludesTax", "FAIL\nFAIL\t", "IncludesTax"];
    assert_all_fit("go-test-verbose", "go test", failure, 200, &["cart_test.go:161: Total(100, 3) = 300, want 360"]);
}

#[test]
fn a_talkative_failure_loses_its_middle_and_the_others_nothing() {
    let chatter: String = (0..5000).map(|number| format!("scanned item {number}\n")).collect();
    let short = shorten("pytest", &capture("pytest").replace("\ncart holds 3 items\n", &format!("\n{chatter}")));
    assert!(short.len() < HOST_LIMIT);
    assert_has(&short, &["item 0\n", " lines omitted …]\n", "item 4999\n", "Use -v to get more diff", "code = 'half"]);
}

#[test]
fn a_talkative_go_test_keeps_its_error() {
    let line = "    cart_test.go:159: cart holds 3 items\n";
    let short = shorten("go test", &capture("go-test").replace(line, &line.repeat(5000)));
    assert!(short.len() < HOST_LIMIT);
    assert_has(&short, &["cart_test.go:161: Total(100, 3) = 300, want 360", "coupon_test.go:165: wrong price"]);
}

#[test]
fn a_huge_line_keeps_both_ends() {
    let short =
        shorten("cargo test", &capture("cargo-test").replace("left: 300", &format!("left: {}!", "é".repeat(50_000))));
    assert!(short.len() < 5000);
    assert_has(&short, &["left: éé", "é […] é", "é!\n right: 360", "cart holds 3 items"]);
}
