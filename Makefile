VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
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
	@$(PYTHON) -c 'import sys, ensurepip; sys.exit(not sys.version.startswith("$(VERSION)."))' 2>/dev/null || { \
	echo "Python $(VERSION) with venv is missing, and Blender is built for no other: install it (pyenv install $(VERSION), or uv python install $(VERSION)), or name it with PYTHON=" >&2; exit 2; }
	@$(PYTHON) -I loop/preflight.py

$(BIN)/python$(VERSION): | preflight
	$(PYTHON) -m venv --clear .venv

$(READY): pyproject.toml constraints.txt | $(BIN)/python$(VERSION) preflight
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
