PYTHON ?= $(shell command -v "python$$(cat .python-version)" || echo python3)
BIN := .venv/bin
EXTRAS ?=
BYTECODE ?= --compile-bytecode
INSTALLED := .venv/.installed$(EXTRAS)
LADDER := .venv/ladder
PYTEST := $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist worksteal

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help install train submission submit play bench test test-all test-ladder lint lock clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-12s %s\n", $$1, $$2}' Makefile
	@echo 'Flags go in ARGS. In `make train submission ARGS="--minutes 30"` they are for train.'

install: $(INSTALLED) ## Create .venv with the pinned packages; EXTRAS=games,gpu,ray adds those

$(INSTALLED): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 12) <= sys.version_info < (3, 15) and "connectx needs Python 3.12 to 3.14 (TensorFlow has no build for 3.15): install 3.14, or set PYTHON=")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check "$$(grep '^uv==' requirements.txt)"
	$(BIN)/uv pip install --quiet $(BYTECODE) --python $(BIN)/python --constraint requirements.txt \
		--group dev --editable '.[$(EXTRAS)]'
	@touch $@

train: $(INSTALLED) ## Train Keras weights, for 10 minutes by default
	@$(BIN)/connectx train $(ARGS)

submission: $(INSTALLED) ## Pack the newest 7x6 run into submissions/submission.py, if it validates
	@$(BIN)/connectx pack --validate --gauntlet 2 $(if $(filter train,$(MAKECMDGOALS)),--last-trained,$(ARGS))

submit: $(INSTALLED) ## Upload the submission to Kaggle
	@$(BIN)/connectx submit $(ARGS)

play: $(INSTALLED) ## Play and review games in the browser
	@$(BIN)/connectx play $(ARGS)

bench: $(INSTALLED) ## Time each command and Python call, beside the peers that are installed
	@$(BIN)/python -m benchmarks.commands $(ARGS)

test: $(INSTALLED) ## Run the tests, except the slowest
	$(PYTEST) -m "not slow" $(ARGS)

test-all: $(INSTALLED) ## Run those too: a cluster, a notebook, and training and signals at length
	$(PYTEST) $(ARGS)

test-ladder: $(LADDER)/.installed ## Play the packed file on the ladder's Python, numpy and numba
	LADDER_PYTHON="$(CURDIR)/$(LADDER)/bin/python" $(BIN)/pytest --quiet -k ladders_own \
		tests/runtime/test_entry.py tests/matches/test_ladder_python.py

# These two do not fit together, and neither do they in Kaggle's image.
$(LADDER)/.installed: | $(INSTALLED)
	$(BIN)/uv venv --quiet --clear --python 3.11 $(LADDER)
	$(BIN)/uv pip install --quiet --python $(LADDER) --no-deps numpy==2.4.6 numba==0.60.0 llvmlite==0.43.0
	@touch $@

lint: $(INSTALLED) ## Check style, types and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# h5py is left to TensorFlow, whose builds for different Pythons ask for different versions of it.
lock: $(INSTALLED) ## Pin the packages again, after a change to pyproject.toml; ARGS=--upgrade takes the latest
	$(BIN)/uv pip compile --quiet --universal --python-version 3.12 --prerelease disallow --no-header \
		--no-annotate --no-emit-package h5py --group dev --all-extras --output-file requirements.txt \
		$(ARGS) pyproject.toml

clean: ## Delete caches. Runs, submissions and .venv stay
	rm -rf .hypothesis .mypy_cache .pytest_cache .ruff_cache dist
	find src tests benchmarks -name __pycache__ -type d -prune -exec rm -rf {} +
