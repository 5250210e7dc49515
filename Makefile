PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve demo test lint install check-wheel check-git check-minimums

serve: install
	$(BIN)/causaltext serve runs

demo: install
	$(BIN)/causaltext demo

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

check-wheel check-git check-minimums:
	PYTHON=$(PYTHON) .ci/check-install $(@:check-%=%)

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --prefer-binary --constraint constraints.txt --editable ".[dev]"
	touch $@
