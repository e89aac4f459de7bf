PYTHON ?= python3
LAB ?= lab01
BIN := .venv/bin
READY := .venv/.installed

# Notebook kernels and the tests' subprocesses find their programs here.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: help setup demo test lint lab execute release grade bench

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-9s %s\n", $$1, $$2}' Makefile

setup: $(READY) ## Create .venv and install everything

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt -e .
	touch $@

demo: $(READY) ## Grade a synthetic class in demo/
	$(BIN)/grader demo

# The tests run two at a time, and on their small inputs BLAS threads only wait for each other.
test: export OMP_NUM_THREADS = 1
test: lint ## Run every check that CI runs
	$(BIN)/grader release --check
	$(BIN)/pytest -q -n 2 --dist loadfile --nbval --nbval-current-env \
		--nbval-sanitize-with tests/nbval.cfg tests source

lint: $(READY) ## Run ruff and mypy
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

lab: $(READY) ## Open JupyterLab, with formgrader
	$(BIN)/jupyter lab

execute: $(READY) ## Store fresh outputs in the source notebook of LAB
	$(BIN)/grader release $(LAB)
	$(BIN)/jupyter nbconvert --to notebook --execute --inplace source/$(LAB)/*.ipynb \
		--ExecutePreprocessor.record_timing=False --ExecutePreprocessor.store_widget_state=False

release: $(READY) ## Rebuild release/ and the handout from source/
	$(BIN)/grader release

grade: $(READY) ## Grade submitted/ and write the feedback: make grade LAB=lab01
	$(BIN)/grader grade $(LAB)

bench: $(READY) ## Run the benchmarks; keep the machine otherwise idle
	$(BIN)/python -m benchmarks.reference
	$(BIN)/python -m benchmarks.grading
	$(BIN)/python -m benchmarks.waits
	$(BIN)/python -m benchmarks.verdicts
	$(BIN)/python -m benchmarks.diagnosis tests/labkit/diagnosis/slips
