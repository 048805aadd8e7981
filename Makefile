PYTHON ?= python3
BIN := .venv/bin

.PHONY: predict app test lint benchmark

predict: .venv/installed
	$(BIN)/qde predict examples/vocabulary.csv

app: .venv/installed
	$(BIN)/qde app

test: .venv/installed .venv/oldest
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed
	for name in prediction precision streaming training words answers cross_validation; do $(BIN)/python benchmarks/$$name.py || exit; done
	$(BIN)/python benchmarks/calibration.py

# The oldest transformers that a saved model must open in.
.venv/oldest: | .venv/installed
	$(BIN)/python -m pip install --quiet --no-warn-conflicts --target $@ 'transformers==5.10.*'

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
