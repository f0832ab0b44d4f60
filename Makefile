# Each target sets up what it needs, in .venv. They need only Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo demo-oldest bundle test test-installs lint

demo: .venv/has-bloomlink
	$(BIN)/bloomlink demo

# The demo on a plain install, with the oldest release of each dependency that pyproject.toml allows.
demo-oldest: .venv/has-oldest
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --quiet --python .venv/oldest --resolution lowest-direct --reinstall-package bloomlink .
	.venv/oldest/bin/bloomlink demo --rows 1000

# An offline bundle in dist/. PLATFORM is windows, linux, linux-arm or apple-silicon.
PLATFORM ?= windows
PYTHON_VERSION ?= 3.11
DISTRIBUTION ?= bloomlink-owner
bundle: .venv/has-release
	$(BIN)/python release/bundle.py $(PLATFORM) --python $(PYTHON_VERSION) --distribution $(DISTRIBUTION) $(EXTRA:%=--extra %)

test: .venv/has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# Installs both distributions in new environments, and runs them. It needs a package index.
test-installs: .venv/has-test .venv/has-release
	BLOOMLINK_TEST_INSTALLS=1 $(BIN)/pytest tests/installs -k "$(ONLY)"

lint: .venv/has-lint .venv/has-test .venv/has-spark
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy release owner/wheel
	$(BIN)/lint-imports
	PATH="$(CURDIR)/$(BIN):$$PATH" proto/generate --check

.venv/has-bloomlink: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# An extra of pyproject.toml: test, lint, oldest, release, spark or plots.
.venv/has-%: .venv/has-bloomlink
	$(BIN)/python -m pip install --quiet --use-pep517 --editable ".[$*]"
	touch $@
