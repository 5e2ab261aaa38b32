PYTHON ?= python3
BIN := .venv/bin
SOURCE := core runtime bus store models sources consumers queries training web daemon
TREE := build/tree
# Many tests wait on servers, so three workers suit two cores. A file stays with one, for its fixtures' sake.
WORKERS ?= 3
PARALLEL := --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder
# On the tests' small matrices, more threads only spin, and take the other workers' cores.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest
OLDEST := build/oldest
SMOKE := tests/api tests/core tests/daemon/test_demo.py tests/daemon/test_starting.py tests/queries \
	tests/training/test_commands.py tests/sources/archives tests/sources/formats tests/sources/tables \
	tests/sources/live/test_commands.py tests/sources/x/test_stream.py tests/store tests/web/test_api.py
UV := $(BIN)/python -m uv --quiet
RESOLVE := MACOSX_DEPLOYMENT_TARGET=14.0 $(UV) pip compile pyproject.toml --constraint constraints.txt \
	--only-binary :all: >/dev/null

.PHONY: demo quick test prepare servers lint style types oldest platforms services services-stop chaos bench soak \
	bundle constraints

# The tests and benchmarks start hundreds of processes, so a module is compiled once, when it is first imported.
unexport PYTHONDONTWRITEBYTECODE

demo: .venv/.serving
	$(BIN)/credstream demo

quick: style
	$(PYTEST) --quick --quiet --numprocesses 2 --dist loadfile

test: prepare
	$(PYTEST) $(PARALLEL)

prepare:
	$(MAKE) --jobs 2 lint servers

servers: .venv/.developing
	$(BIN)/python -m deploy.services install

lint: style types
	PYTHONPATH=$(TREE) $(BIN)/lint-imports

style: .venv/.developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check

types: .venv/.developing $(TREE)
	MYPYPATH=$(TREE) $(BIN)/mypy -p credstream -p deploy

# The lowest versions that pyproject.toml allows, under the tests that reach each library.
oldest: .venv/.developing
	$(UV) venv --clear $(OLDEST)
	$(UV) pip compile pyproject.toml --extra train --resolution lowest-direct --only-binary :all: \
		--output-file $(OLDEST)/versions.txt
	$(UV) pip install --python $(OLDEST) --requirement $(OLDEST)/versions.txt --editable '.[dev]'
	$(OLDEST)/bin/pytest $(PARALLEL) $(SMOKE)

# Whether there are wheels for each supported system. TensorFlow has none for Intel Macs.
platforms: .venv/.developing
	for system in x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin windows; do \
		for python in 3.11 3.12 3.13 3.14; do \
			$(RESOLVE) --all-extras --python-platform $$system --python-version $$python || exit; \
		done; \
	done
	for python in 3.11 3.12 3.13; do \
		$(RESOLVE) --python-platform x86_64-apple-darwin --python-version $$python || exit; \
	done

services: .venv/.developing
	$(BIN)/python -m deploy.services start

services-stop:
	$(BIN)/python -m deploy.services stop

chaos: .venv/.developing
	$(BIN)/python -m tests.chaos deployed
	$(BIN)/python -m tests.chaos embedded

# Compiled first, as an installed package is.
bench: .venv/.developing
	$(BIN)/python -m compileall -q $(SOURCE)
	$(BIN)/python -m benchmarks.firehose
	$(BIN)/python -m benchmarks.firehose --churning
	$(BIN)/python -m benchmarks.responsiveness
	$(BIN)/python -m benchmarks.stages
	$(BIN)/python -m benchmarks.reading

soak: .venv/.developing
	$(BIN)/python -m benchmarks.soak
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.questions
	$(BIN)/python -m benchmarks.retention
	$(BIN)/python -m benchmarks.moving
	$(BIN)/python -m benchmarks.reposts

bundle: .venv/.developing
	$(BIN)/python -m deploy.rebuild_bundle

# A pin is left off where that version has no wheel.
constraints:
	$(BIN)/pip list --format freeze --exclude-editable --exclude pip --exclude uv | sed -E \
		-e 's/^h5py==.*/&; python_version < "3.14"/' \
		-e 's/^(onnxruntime|stream-unzip)==.*/&; sys_platform != "darwin" or platform_machine != "x86_64"/' \
		> constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.serving: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.developing: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[train,dev]'
	touch $@ .venv/.serving

# The folders as they install, for tools that read source without importing it.
$(TREE): $(wildcard api/*.py) Makefile
	rm -rf $@ && mkdir -p $@/credstream
	ln -s $(abspath $(wildcard api/*.py) api/py.typed $(SOURCE)) $@/credstream
