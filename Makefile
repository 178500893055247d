PYTHON ?= python3.11
BIN := .venv/bin
READY := .venv/.installed

.PHONY: install demo test lint preflight

install: $(READY)

demo: $(READY)
	$(BIN)/crackloop demo

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Before the long install, so that what is missing is said at once.
preflight:
	@$(PYTHON) -c 'import sys, ensurepip; sys.exit(sys.version_info[:2] != (3, 11))' 2>/dev/null || { \
	echo "Python 3.11 with venv is missing: install it (sudo apt-get install python3.11-venv, or pyenv install 3.11), or name it with PYTHON=" >&2; exit 2; }
	@$(PYTHON) -I loop/preflight.py

$(READY): pyproject.toml constraints.txt | preflight
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
