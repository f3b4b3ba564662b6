# `make demo` and `make test` set up .venv first. They need Python 3.14.
PYTHON ?= python3.14
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test quick lint docs notebooks wheel oldest

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 14) else \
		"bayes_mnar needs Python 3.14. Run: make PYTHON=/path/to/python3.14")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

demo: $(READY)
	$(BIN)/bayes-mnar demo

test: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

quick: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m quick

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Runs the examples of the docstrings and of the manual, then builds it in site/.
docs: $(READY)
	$(BIN)/pytest --numprocesses 2 --doctest-modules bayes_mnar tests/manual/test_pages.py
	$(BIN)/mkdocs build --strict

notebooks: $(READY)
	$(BIN)/pytest --numprocesses 2 tests/manual/test_notebooks.py

# Installs the wheel, and then the last commit by its git URL, outside the checkout.
wheel: $(READY)
	bash .ci/installed

oldest: $(READY)
	bash .ci/oldest
