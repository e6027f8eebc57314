PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint format catalogue snapshots demo-runs bench fuzz wheel-check ort-ollama

demo: $(READY)
	$(BIN)/hakotui demo

# Three workers fill two cores, as screen tests often wait. They share compiled modules.
test: $(READY)
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n 3 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

catalogue: $(READY)
	$(BIN)/python -m tools.catalogue

snapshots: $(READY)
	$(BIN)/pytest -q -k snapshot --snapshot-update

demo-runs: $(READY)
	rm -rf demo_runs
	$(BIN)/python -m hakotui.demo.finished demo_runs

# Toolong, a baseline, needs an older Textual, so it gets an environment of its own.
bench: $(READY) build/toolong/bin/tl
	$(BIN)/python -m compileall -q hakotui
	TOOLONG=build/toolong/bin/tl $(BIN)/python -m benchmarks $(ONLY)

build/toolong/bin/tl:
	$(PYTHON) -m venv build/toolong
	build/toolong/bin/pip install --quiet toolong==1.5.0

fuzz: $(READY)
	HYPOTHESIS_PROFILE=fuzz $(BIN)/pytest -q -n 2 -m hypothesis

wheel-check: $(READY)
	PYTHON=$(PYTHON) .ci/check-wheel

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c requirements-dev.txt -e '.[dev]'
	$(BIN)/python -m compileall -q hakotui
	touch $@

ort-ollama: $(READY)
	OLLAMA="$(OLLAMA)" $(BIN)/pytest -q -s tests/ort/real_ollama.py
