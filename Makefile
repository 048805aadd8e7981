PYTHON ?= python3
BIN := .venv/bin

.PHONY: predict test lint benchmark

predict: .venv/installed
	$(BIN)/qde predict examples/vocabulary.csv

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed
	for name in prediction precision streaming training; do $(BIN)/python benchmarks/$$name.py || exit; done
	$(BIN)/python benchmarks/calibration.py --rivals $(RIVALS)

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
