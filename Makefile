PYTHON ?= python3
BIN := .venv/bin
EXTRAS ?=
INSTALLED := .venv/.installed$(EXTRAS)

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help install train submission submit play bench test lint lock clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-11s %s\n", $$1, $$2}' Makefile
	@echo 'Flags go in ARGS. In `make train submission ARGS="--minutes 30"` they are for train.'

install: $(INSTALLED) ## Create .venv with the pinned packages; EXTRAS=games,ray adds those

$(INSTALLED): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "connectx needs Python 3.11 or later; set PYTHON=")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check "$$(grep '^uv==' requirements.txt)"
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint requirements.txt \
		--group dev --editable '.[$(EXTRAS)]'
	@touch $@

train: $(INSTALLED) ## Train Keras weights, for 10 minutes by default
	@$(BIN)/connectx train $(ARGS)

submission: $(INSTALLED) ## Pack the newest run into submissions/submission.py, if it validates
	@$(BIN)/connectx pack --validate $(if $(filter train,$(MAKECMDGOALS)),,$(ARGS))

submit: $(INSTALLED) ## Upload the submission to Kaggle
	@$(BIN)/connectx submit $(ARGS)

play: $(INSTALLED) ## Play and review games in the browser
	@$(BIN)/connectx play $(ARGS)

bench: $(INSTALLED) ## Time each command and Python call, beside the peers that are installed
	@$(BIN)/python -m benchmarks.doors $(ARGS)

test: $(INSTALLED) ## Run the tests
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(INSTALLED) ## Check style, types and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lock: $(INSTALLED) ## Pin the packages again, after a change to pyproject.toml
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev --all-extras --output-file requirements.txt pyproject.toml

clean: ## Delete caches. Runs, submissions and .venv stay
	rm -rf .hypothesis .mypy_cache .pytest_cache .ruff_cache dist
	find src tests benchmarks -name __pycache__ -type d -prune -exec rm -rf {} +
