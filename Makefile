PROFILE ?= quick
DATA ?= simulated
WORKERS ?=
PYTHON ?= python$(shell cat .python-version)
# make writes under _build/ only. Set this to share the run store of the `hydrolib` command.
export HYDROLIB_HOME ?= $(CURDIR)/_build/home

BIN := .venv/bin
READY := .venv/.ready

.PHONY: reproduce test book lab lint bench

reproduce: $(READY)  ## Execute every chapter and render the site to _build/html
	$(BIN)/hydrolib reproduce --profile $(PROFILE) --data $(DATA) --out _build $(WORKERS:%=--workers %)

test: $(READY)
	$(BIN)/pytest -q

book: $(READY)  ## Render the published record to _build/html, without training
	$(BIN)/hydrolib book --out _build

lab: $(READY)
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python -m benchmarks book/results/benchmarks.csv
	$(BIN)/python -m benchmarks.memory book/results/memory.csv
	$(BIN)/python -m benchmarks.models book/results/models.csv
	$(BIN)/python -m benchmarks.scale book/results/scale.csv

$(READY): pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv $(if $(filter .python-version,$?),--clear) .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,lab]"
	touch $@
