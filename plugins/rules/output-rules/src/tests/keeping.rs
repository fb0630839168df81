//! What looks like noise but is wanted.

use super::{assert_has, capture, shorten};

fn up_to(name: &str, end: &str) -> String {
    let log = capture(name);
    log[..log.find(end).unwrap()].to_owned()
}

#[test]
fn the_test_that_hung_is_still_named() {
    let go = up_to("go-test-verbose", "--- FAIL: TestTotalIncludesTax");
    assert_has(&shorten("go test -v", &go), &["=== RUN   TestTotalIncludesTax\n", "holds 3 items", "30 passing tests"]);
    let maven = up_to("maven", "TaxTest") + "TaxTest\n";
    assert_has(&shorten("mvn test", &maven), &["Running shop.TaxTest", "passing suites"]);
}

#[test]
fn a_killed_pytest_run_keeps_what_had_failed() {
    let short = shorten("pytest -v", &up_to("pytest-verbose", "tests/test_tax.py"));
    assert_has(&short, &["test_total_includes_tax FAILED", "test_reserves ERROR", "passing tests"]);
}

#[test]
fn a_small_run_keeps_its_passing_tests_and_their_logs() {
    let short = shorten("go test -v", &up_to("go-test-verbose", "=== RUN   TestKeepsLargeAmounts"));
    assert_has(&short, &["--- PASS: TestAcceptsEmptyInput", "opened the fixture"]);
}

#[test]
fn a_parallel_test_keeps_its_own_log_only() {
    let short = shorten("go test -v", &capture("go-test-verbose"));
    assert_has(&short, &["=== CONT  TestDiscounts/half_price\n    coupon_test.go:163: trying 5\n"]);
    assert!(!short.contains("trying 10"), "{short}");
}

#[test]
fn a_failures_own_text_is_not_taken_for_noise() {
    let quoted = "test inner ... ok\n   Compiling inner v1.0.0\n....\n";
    assert_has(&shorten("cargo test", &capture("cargo-test").replace("cart holds 3 items\n", quoted)), &[quoted]);
    let table = "    1 | tea | 2\n    2 | jam | 3\n";
    assert_has(&shorten("jest", &capture("jest-verbose").replace("    Received: 300\n", table)), &[table]);
    let bare = "the export differs\n/usr/lib/python3/csv.py:12: row 3\n";
    let log = capture("pytest").replace("code = 'half price', price = 5\n", bare);
    assert_has(&shorten("pytest", &log), &[bare]);
}

#[test]
fn warnings_stay_whole_when_nothing_failed() {
    let log = up_to("cargo-test", "test cart::tests::total_includes_tax");
    assert_has(&shorten("cargo test", &log), &["prefix it with an underscore: `_discount`", "passing tests"]);
}

#[test]
fn a_suite_that_ran_nothing_is_counted() {
    let empty = "     Running tests/a.rs (target/debug/deps/a-1)\n\nrunning 0 tests\n\ntest result: ok. 0 passed; \
        0 failed; 0 ignored; 0 measured; 9 filtered out; finished in 0.00s\n\n";
    assert_eq!(shorten("cargo test typo", &empty.repeat(30)), "[30 suites that ran no test omitted]\n");
}

#[test]
fn a_small_gain_changes_nothing() {
    let log = format!("   Compiling shop v0.1.0\n{}", "the program's own output\n".repeat(200));
    assert_eq!(shorten("cargo run", &log), log);
}
