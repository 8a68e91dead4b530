PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Every worker imports the whole stack, so more than a few gain nothing.
PYTEST := pytest --numprocesses auto --maxprocesses 4 --dist loadfile
# The tests that lean most on other libraries, which CI repeats on the oldest and newest versions.
PORTABLE := tests/metrics tests/tasks tests/estimators tests/plots tests/test_packaging.py \
	tests/inputs/test_everyday.py tests/inputs/test_formats.py tests/inputs/test_arrays.py \
	tests/inputs/test_score_tables.py tests/analyses/test_evaluation.py \
	tests/analyses/test_validation.py tests/study/test_learners.py tests/server/test_api.py \
	tests/pages/test_contents.py tests/workspace/storage/test_frozen_workspace_3.py

.PHONY: run test test-all test-portable test-minimums lint bench pins

run: $(VENV)/installed
	$(BIN)/metricspace serve

test: $(VENV)/installed-dev
	$(BIN)/$(PYTEST) -m 'not slow'

test-all: test
	$(BIN)/$(PYTEST) -m slow

test-portable: $(VENV)/installed-dev
	$(BIN)/$(PYTEST) $(PORTABLE)

# On the oldest version of each dependency that pyproject.toml allows.
# Old libraries use what newer ones deprecate, which is no fault of ours.
test-minimums: OLDEST := $(VENV)/oldest
test-minimums: $(VENV)/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip compile --quiet --python $(OLDEST) --resolution lowest-direct pyproject.toml \
		--extra cluster --extra redis --output-file $(OLDEST)/requirements.txt
	$(BIN)/uv pip install --quiet --python $(OLDEST) --compile-bytecode \
		-r $(OLDEST)/requirements.txt -e '.[dev]'
	$(OLDEST)/bin/$(PYTEST) -W ignore::DeprecationWarning $(PORTABLE) tests/browser/test_exploring.py

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks

# Needs uv. Run it after changing the dependencies in pyproject.toml.
pins:
	uv pip compile pyproject.toml --extra redis --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.txt

$(VENV)/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Metric Space needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install --quiet -r requirements.txt -e '.[dev]'
	touch $@

$(VENV)/installed-bench: $(VENV)/installed-dev
	$(BIN)/pip install --quiet -r requirements.txt -e '.[bench]'
	touch $@
