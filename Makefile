# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
MASTRA := tests/adapters/mastra

.PHONY: run test test-engines lint bench bench-engines speed-gate

run: $(VENV)/.run
	$(BIN)/loopcheck run $(ARGS)

test: $(VENV)/.test
	$(BIN)/pytest -n 2 -m "not engines and not browser" $(ARGS)

# Needs Python 3.12+, Node 22.13+ and Chromium.
test-engines: $(VENV)/.engines $(MASTRA)/node_modules
	$(BIN)/pytest -n 2 -m "engines or browser" $(ARGS)

# mypy reads the types of graphon, which needs Python 3.12+.
lint: $(VENV)/.engines $(VENV)/.bench
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ARGS)

# Mastra is found from the folder that holds its node_modules.
bench-engines: $(VENV)/.engines $(MASTRA)/node_modules
	cd $(MASTRA) && $(abspath $(BIN))/loopcheck bench --all --seconds 20 > $(CURDIR)/reports/engine-speed.md

BASE ?= main
speed-gate: $(VENV)/.run
	$(BIN)/python -m benchmarks.gate $(BASE)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: EXTRAS :=
$(VENV)/.test: EXTRAS := [dev,langgraph,dask]
$(VENV)/.engines: EXTRAS := [dev,langgraph,dask,graphon,llamaindex,adk,agent-framework,bench]
$(VENV)/.bench: EXTRAS := [bench,langgraph]
$(VENV)/.run $(VENV)/.test $(VENV)/.engines $(VENV)/.bench: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".$(EXTRAS)"
	touch $@

$(MASTRA)/node_modules: $(MASTRA)/package.json
	npm install --no-package-lock --no-audit --no-fund --prefix $(MASTRA)
	touch $@
