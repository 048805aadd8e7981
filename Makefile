PYTHON ?= python3
BIN := .venv/bin

.PHONY: predict test lint

predict: .venv/installed
	$(BIN)/qde predict examples/vocabulary.csv

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
