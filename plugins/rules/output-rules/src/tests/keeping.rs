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
fn what_a_failing_go_test_may_have_logged_stays() {
    let log = |text: &str| format!("2025/01/02 03:04:05 {text}\n");
    let passing: String =
        (0..40).map(|it| format!("=== RUN   TestOk{it}\n{}--- PASS: TestOk{it} (0.00s)\n", log("noise"))).collect();
    let reason = log("REASON");
    let parent = format!("=== RUN   TestA\n=== RUN   TestA/sub\n    a_test.go:3: noise\n{reason}");
    let parallel = format!("=== RUN   TestA\n=== PAUSE TestA\n{passing}=== CONT  TestA\n=== CONT  TestB\n{reason}");
    for run in [
        format!("{passing}{parent}--- FAIL: TestA (0.00s)\n    --- PASS: TestA/sub (0.00s)\n"),
        format!("{parallel}--- PASS: TestB (0.00s)\n--- FAIL: TestA (0.00s)\n"),
        format!("{parallel}--- PASS: TestB (0.00s)\n"),
        format!("{parallel}--- PASS: TestB (0.00s)\nFAIL\tx\t600.0s\n"),
    ] {
        let short = shorten("go test -v", &run);
        assert_has(&short, &[&*reason, "41 passing tests"]);
        assert!(!short.contains("noise"), "{short}");
    }
}

#[test]
fn the_first_warning_of_a_kind_outlasts_a_flood_of_another() {
    let unused = |it| format!("a.c:{it}:9: warning: unused variable ‘v{it}’ [-Wunused-variable]\n");
    let cause = "a.c:22:20: warning: implicit declaration of function ‘gone’ [-Wimplicit-function-declaration]\n";
    let failure = "a.c:(.text+0x9): undefined reference to `gone'\nmake: *** [Makefile:2: a] Error 1\n";
    let log = (0..20).map(unused).collect::<String>() + cause + failure;
    assert_has(&shorten("make", &log), &[cause, failure, "[10 warnings omitted]"]);

    let unused = |it| format!("warning: unused variable: `{}`\n --> a.rs:{it}:9\n\n", "v".repeat(it));
    let cause = "warning: unreachable pattern\n --> a.rs:30:5\n";
    let log = (1..=20).map(unused).collect::<String>() + cause + "\nerror: could not compile `a`\n";
    assert_has(&shorten("cargo build", &log), &[cause, "[10 warnings omitted]"]);
}

#[test]
fn a_title_that_a_test_prints_does_not_end_its_report() {
    let (start, total) = ("===== test session starts =====\n", "===== 1 failed in 0.01s =====\n");
    let results = "inner.py::test_y PASSED\ninner.py::test_z FAILED\nplugins: none\n";
    let run = format!("{start}{results}===== short test summary info =====\nPASSED inner.py::test_y\n{total}");
    let log = capture("pytest-verbose");
    let usual = shorten("pytest -v", &log);
    for printed in [format!("{start}{results}"), format!("{total}{results}"), format!("{run}{results}")] {
        let with_it = |text: &str| text.replacen("cart holds 3 items\n", &printed, 1);
        assert_ne!(with_it(&usual), usual);
        assert_eq!(shorten("pytest -v", &with_it(&log)), with_it(&usual));
    }
    let twice = log.replace("[exit code 1]", "") + &log;
    assert_has(&shorten("pytest -v; pytest -v", &twice), &["604 passing tests"]);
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
