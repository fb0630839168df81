TARGET := $(or $(CARGO_TARGET_DIR),target)
# Every target builds the whole workspace, so that they share one set of compiled dependencies.
ALL := --locked --workspace

.PHONY: demo demo-cast test conformance bench lint install-check tools harness

demo: harness
	@$(TARGET)/debug/examples/demo $(TARGET)/debug/reeve

demo-cast: harness
	@$(TARGET)/debug/examples/demo $(TARGET)/debug/reeve docs/chat.svg

test: tools
	@scripts/test-tools curl docker-registry git go npm python3 python3-venv wasm32-wasip2
	cd sdk-plugin/python && python3 -B -m unittest --quiet
	cargo test $(ALL)

conformance: tools
	@test -d "$(RECORDINGS)" || { echo "usage: make conformance RECORDINGS=DIR" >&2; exit 2; }
	RECORDINGS="$$(cd "$(RECORDINGS)" && pwd)" cargo test $(ALL) --test blackbox -- --ignored --nocapture recorded_streams

bench: harness
	@scripts/test-tools rg
	cargo build --locked --release
	@$(TARGET)/debug/examples/bench $(TARGET)/release/reeve $(ONLY)

lint: tools
	cargo fmt --all --check
	cargo clippy $(ALL) --all-targets -- -D warnings
	@scripts/test-tools npm python3 python3-venv
	scripts/lint-python
	scripts/lint-js

# Installs the last commit, as a user would, and runs the demo with that binary.
install-check: harness
	scripts/install-check $(TARGET)

tools:
	@scripts/wasm-toolchain >/dev/null
	@scripts/test-tools bwrap

harness: tools
	cargo build $(ALL) --bins --examples
