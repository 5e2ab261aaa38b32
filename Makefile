PYTHON ?= python3
BIN := .venv/bin
TREE := build/tree

.PHONY: demo test lint types services services-stop

demo: .venv/.serving
	$(BIN)/credstream demo

test: lint
	$(BIN)/python -m deploy.services install
	$(BIN)/pytest

lint: types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PYTHONPATH=$(TREE) $(BIN)/lint-imports

types: .venv/.developing $(TREE)
	MYPYPATH=$(TREE) $(BIN)/mypy -p credstream -p deploy

services: .venv/.developing
	$(BIN)/python -m deploy.services start

services-stop:
	$(BIN)/python -m deploy.services stop

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.serving: | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.developing: | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[train,dev]'
	touch $@ .venv/.serving

# The folders as they install, for tools that read source without importing it.
$(TREE): api
	rm -rf $@ && mkdir -p $@/credstream
	ln -s $(abspath $(wildcard api/*.py) api/py.typed core backends models consumers daemon) $@/credstream
