PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint format snapshots demo-runs

demo: $(READY)
	$(BIN)/hakotui demo

test: $(READY)
	$(BIN)/pytest -q -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

snapshots: $(READY)
	$(BIN)/pytest -q -k snapshot --snapshot-update

demo-runs: $(READY)
	rm -rf demo_runs
	$(BIN)/python -m hakotui.demo.finished demo_runs

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c requirements-dev.txt -e '.[dev]'
	$(BIN)/python -m compileall -q hakotui
	touch $@

.PHONY: ort-ollama
ort-ollama: $(READY)
	OLLAMA="$(OLLAMA)" $(BIN)/pytest -q -s tests/ort/real_ollama.py
