TARGET := $(or $(CARGO_TARGET_DIR),target)
# Every target builds the whole workspace, so that they share one set of compiled dependencies.
ALL := --locked --workspace
RELEASE := $(TARGET)/dist/reeve

.PHONY: demo demo-cast test conformance stress fuzz eval bench bench-peers dist lint deny install-check tools harness

demo: harness
	@$(TARGET)/debug/examples/demo $(TARGET)/debug/reeve

demo-cast: harness
	@$(TARGET)/debug/examples/demo $(TARGET)/debug/reeve docs/chat.svg

test: tools
	@scripts/test-tools chromium curl docker-registry git go npm python3 python3-venv strace wasm32-wasip2 zstd
	cd sdk-plugin/python && python3 -B -m unittest --quiet
	cargo test $(ALL)

conformance: tools
	@test -d "$(RECORDINGS)" || { echo "usage: make conformance RECORDINGS=DIR" >&2; exit 2; }
	RECORDINGS="$$(cd "$(RECORDINGS)" && pwd)" cargo test $(ALL) --test blackbox -- --ignored --nocapture recorded_streams

stress: dist
	@$(TARGET)/debug/examples/stress $(RELEASE) $(SEED)

fuzz:
	@scripts/fuzz $(or $(EACH),30) $(ONLY)

eval: export EVAL_AGENT := $(value AGENT)
eval: export EVAL_CONTINUE := $(value CONTINUE)
eval: harness
	@scripts/test-tools git go npm python3
	@REEVE_CACHE_DIR=$(TARGET)/tmp/cache $(TARGET)/debug/examples/eval $(TARGET)/debug/reeve $(ONLY) \
		$(if $(MODEL),--model '$(MODEL)') $(if $(value AGENT),--agent "$$EVAL_AGENT") \
		$(if $(value CONTINUE),--continue "$$EVAL_CONTINUE") \
		$(if $(SAVE),--save '$(SAVE)') $(if $(BASELINE),--baseline '$(BASELINE)') $(ARGS)

bench: dist
	@scripts/test-tools git npm python3 python3-venv rg wasm32-wasip2
	@$(TARGET)/debug/examples/bench $(RELEASE) $(ONLY)

bench-peers: dist
	@scripts/test-tools git npm
	@peers=$$(scripts/install-peers) && \
		$(TARGET)/debug/examples/bench $(RELEASE) peers "$$peers" $(or $(ARGS),--chart $(TARGET)/performance.svg)

# Only the last crate is built otherwise than by `cargo build --release`, so the two share the rest. Fat LTO
# takes ten minutes, and saves more than the built-ins' machine code adds.
dist: harness
	@scripts/test-tools zstd
	cargo rustc --locked --release --bin reeve -- -C target-feature=+crt-static -C lto=fat
	scripts/pack-release $(TARGET)/release/reeve $(TARGET)/dist
	ARCHIVE="$$(realpath $(TARGET)/dist/*.tar.gz)" cargo test $(ALL) --test blackbox -- --ignored the_archive

lint: tools
	cargo fmt --all --check
	cargo clippy $(ALL) --all-targets -- -D warnings
	@scripts/test-tools npm python3 python3-venv
	scripts/lint-python
	scripts/lint-js

# The advisories have to be downloaded, so offline use CHECKS="licenses bans sources".
deny:
	cargo deny --locked --workspace check $(CHECKS)

# Installs the last commit, as a user would, and runs the demo with that binary.
install-check: harness
	scripts/install-check $(TARGET)

tools:
	@scripts/wasm-toolchain >/dev/null
	@scripts/test-tools bwrap

harness: tools
	cargo build $(ALL) --bins --examples
