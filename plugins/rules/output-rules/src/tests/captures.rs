//! What each capture must keep, and how much of it must go.

pub struct Capture {
    pub name: &'static str,
    pub command: &'static str,
    /// The least share of its bytes that the rules remove, in percent.
    pub floor: usize,
    /// The name, message and location of every failure, and the summary.
    pub facts: &'static [&'static str],
}

const fn capture(name: &'static str, command: &'static str, floor: usize, facts: &'static [&'static str]) -> Capture {
    Capture { name, command, floor, facts }
}

#[rustfmt::skip]
const CARGO: &[&str] = &[
    "cart::tests::total_includes_tax", "failed: tax is missing", "left: 300", "right: 360", "src/cart.rs:11:9",
    "ledger::tests::reads_last_entry", "the len is 1 but the index is 4", "src/ledger.rs:11:24",
    "refund::tests::parses_amount", "Error: ParseIntError { kind: InvalidDigit }",
    "refund::tests::refuses_zero", "test did not panic as expected at src/refund.rs:15:8",
    "tax::tests::finds_rate", "on an `Err` value: ParseIntError", "src/tax.rs:10:32",
    "cart holds 3 items", "300 passed", "5 failed",
];
#[rustfmt::skip]
const RUSTC: &[&str] = &[
    "error[E0308]: mismatched types", "src/report.rs:2:5", "expected `String`, found `u32`", "count.to_string()",
    "error[E0382]: borrow of moved value: `lines`", "src/report.rs:7:5", "2 previous errors; 27 warnings",
];
#[rustfmt::skip]
const GO: &[&str] = &[
    "--- FAIL: TestTotalIncludesTax", "cart_test.go:161: Total(100, 3) = 300, want 360", "cart holds 3 items",
    "--- FAIL: TestDiscounts/half_price", "coupon_test.go:165: wrong price:", "got  10", "want 5",
    "--- FAIL: TestFindsRate", "panic: assignment to entry in nil map", "/project/tax/tax_test.go:160",
    "stock/stock.go:5:30: cannot use Total(1, 1)", "FAIL\texample.com/shop/stock [build failed]",
    "FAIL\texample.com/shop/cart", "FAIL\texample.com/shop/coupon", "FAIL\texample.com/shop/tax",
];
const GO_TIMEOUT: &[&str] = &["test timed out after 1s", "TestWaitsForWorkers", "slow_test.go:14", "slow_test.go:11"];
#[rustfmt::skip]
const PYTEST: &[&str] = &[
    "test_cart.py::test_total_includes_tax", "AssertionError: tax is missing", "assert 300 == 360", "test_cart.py:7:",
    "test_coupon.py::test_discounts[half price-5]", "{'price': 10} != {'price': 5}", "test_coupon.py:7:",
    "TestImport::test_reads_export", "JSONDecodeError: Expecting property name", "test_ledger.py:7:", "shop.py:10:",
    "test_stock.py::test_reserves", "  ConnectionError: warehouse is offline",
    "test_stock.py:7:", "cart holds 3 items", "3 failed", "1 error",
];
#[rustfmt::skip]
const PYTEST_MANY: &[&str] = &[
    "_ test_reads_price[0] _", "_ test_reads_price[9] _", "Extra data: line 1 column 3", "many/test_prices.py:7:",
    "10 failed",
];
const PYTEST_COLLECT: &[&str] = &["broken/test_report.py:1:", "No module named 'shop_reports'", "1 error"];
#[rustfmt::skip]
const JEST: &[&str] = &[
    "cart › total includes tax", "Expected: 360", "Received: 300", "cart.test.js:6:27", "cart holds 3 items",
    "ledger › reads the last entry", "Cannot read properties of undefined", "shop.js:6:38", "ledger.test.js:5:11",
    "coupon › applies half price", "-   \"price\": 5,", "+   \"price\": 10,", "coupon.test.js:5:51",
    "Test suite failed to run", "Cannot find module './reports'", "report.test.js:1:1", "3 failed, 1 skipped",
];
#[rustfmt::skip]
const VITEST: &[&str] = &[
    "cart > total includes tax", "expected 300 to be 360", "cart.test.mjs:7:27", "cart holds 3 items",
    "ledger > reads the last entry", "Cannot read properties of undefined", "shop.mjs:6:38", "ledger.test.mjs:6:15",
    "coupon > applies half price", "-   \"price\": 5,", "+   \"price\": 10,", "coupon.test.mjs:6:51",
    "Cannot find module './reports.mjs'", "report.test.mjs:1:1", "Tests  3 failed | ",
];
#[rustfmt::skip]
const TSC: &[&str] = &[
    "is not assignable to type 'Line'", "Type 'number' is not assignable to type 'string'",
    "Parameter 'lines' implicitly has an 'any' type", "Property 'cost' does not exist",
];
const C: &[&str] = &["tax.c:14:2", "no member named", "tax.c:14:32: error: ", "Error 1"];
const CPP: &[&str] = &["report.cpp:9:15: error: ", "std::cout << lines[0];", "report.cpp:8:", "predefined_ops.h:45:23"];
#[rustfmt::skip]
const JUNIT: &[&str] = &[
    "totalIncludesTax", "tax is missing expected:<360> but was:<300>", "CartTest.java:7",
    "parsesAmount", "For input string: \"12,50\"", "Shop.java:5", "RefundTest.java:7", "302", "BUILD FAIL",
];
const JAVAC: &[&str] = &["Shop.java:[4,61] cannot find symbol", "variable amount", "BUILD FAILURE"];

pub const CAPTURES: [Capture; 39] = [
    capture("cargo-test", "cargo test", 80, CARGO),
    capture("cargo-test-backtrace", "RUST_BACKTRACE=1 cargo test --color always -- --color always", 80, CARGO),
    capture("cargo-test-nocapture", "cargo test -- --nocapture --test-threads 1", 80, CARGO),
    capture("cargo-test-quiet", "cargo test -q", 30, CARGO),
    capture("cargo-nextest", "cargo nextest run --no-fail-fast", 80, CARGO),
    capture("cargo-build", "cargo build --features broken", 70, RUSTC),
    capture("go-test", "go test ./...", 35, GO),
    capture("go-test-verbose", "go test -v -count=1 ./...", 80, GO),
    capture("go-test-timeout", "go test -timeout 1s ./slow", 80, GO_TIMEOUT),
    capture("pytest", "pytest", 50, PYTEST),
    capture("pytest-verbose", "pytest -v", 80, PYTEST),
    capture("pytest-xdist", "pytest -v -n 2 tests/test_{cart,coupon,ledger,stock}.py", 80, PYTEST),
    capture("pytest-quiet", "pytest -q --tb=short --color=yes", 70, PYTEST),
    capture("pytest-many", "pytest many", 70, PYTEST_MANY),
    capture("pytest-collect", "pytest broken", 35, PYTEST_COLLECT),
    capture("jest", "npm test -- -i", 40, JEST),
    capture("jest-verbose", "npx jest -i --verbose", 80, JEST),
    capture("jest-console", "npx jest -i --roots app", 80, JEST),
    capture("jest-colour", "npx jest -i --colors cart ledger", 50, JEST.split_at(9).0),
    capture("vitest", "npx vitest run --dir web --no-file-parallelism", 80, VITEST),
    capture(
        "vitest-verbose",
        "npx vitest run --dir web --reporter verbose cart coupon ledger order report",
        80,
        VITEST,
    ),
    capture("tsc", "npx tsc", 70, TSC),
    capture("tsc-pretty", "npx tsc --pretty", 80, TSC),
    capture("gcc", "make -k", 80, C),
    capture("clang", "make -k CC=clang", 75, C),
    capture("cmake", "cmake --build build", 70, C),
    capture("gcc-templates", "g++ -fsyntax-only report.cpp", 80, CPP),
    capture("clang-templates", "clang++ -fsyntax-only report.cpp", 80, CPP),
    capture("maven", "mvn -o test", 80, JUNIT),
    capture("maven-compile", "mvn -B -o test", 60, JAVAC),
    capture("gradle", "gradle --offline --no-daemon test", 80, JUNIT),
    capture("npm-install", "npm install --loglevel http express@4", 80, &["added 71 packages"]),
    capture("pnpm-install", "pnpm add express@4 request@2.88.2", 50, &["+ express 4.22.3", "Packages: +114"]),
    capture("yarn-install", "yarn add express@4 request@2.88.2", 80, &["express@4.22.3", "Saved 87 new"]),
    capture("pip-install", "pip install pytest pytest-xdist uv requests flask rich", 80, &["Successfully installed"]),
    capture(
        "pip-conflict",
        "pip install flask requests rich pytest 'werkzeug<2' 'flask>=3.1'",
        70,
        &["ERROR: Cannot install flask", "flask 3.1.3 depends on werkzeug>=3.1.0", "ResolutionImpossible"],
    ),
    capture("uv-install", "uv pip install flask requests rich pytest httpx sqlalchemy pydantic", 75, &["Installed 30"]),
    capture("apt-install", "apt-get install -y --no-install-recommends clang cmake", 80, &["13 newly installed"]),
    capture("go-mod", "go mod tidy", 80, &["cannot find module providing package example.com/missing"]),
];
