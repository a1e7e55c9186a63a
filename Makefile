# The tests need this version, because onnxruntime has no build for a newer one.
PYTHON_VERSION := $(shell cat .python-version)
# The first of these interpreters that runs and is at least PYTHON_VERSION.
PYTHON ?= $(shell for python in python$(PYTHON_VERSION) python3 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < ($(subst .,$(COMMA),$(PYTHON_VERSION))))' \
	2>/dev/null && echo $$python && break; done)
COMMA := ,
BIN := .venv/bin
# Outside the checkout, because under root OpenSearch runs as another user.
export OPENSEARCH_ENV ?= /var/tmp/formicary-opensearch
# Without cached bytecode, each process that a test starts would compile the sources again.
unexport PYTHONDONTWRITEBYTECODE
# The test workers already occupy every core.
test test-fast: export OPENBLAS_NUM_THREADS = 1

has_test_version = $(1) --version 2>/dev/null | grep -qF ' $(PYTHON_VERSION).'

.PHONY: install demo test test-fast lint install-opensearch opensearch

install: .venv/installed

demo: .venv/installed
	$(BIN)/formicary demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3

test-fast: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 -m 'not process and not browser'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install-opensearch: $(OPENSEARCH_ENV)/bin/opensearch

opensearch: install-opensearch
	$(PYTHON) -m tests.opensearch_nodes

$(OPENSEARCH_ENV)/bin/opensearch:
	micromamba create --yes --quiet --prefix $(OPENSEARCH_ENV) --channel conda-forge 'opensearch=3.5'
	mkdir -p $(OPENSEARCH_ENV)/libexec/opensearch/plugins

.venv/installed: pyproject.toml
	$(if $(PYTHON),,$(error Install Python $(PYTHON_VERSION) or newer, or give its path in PYTHON))
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(if $(shell $(call has_test_version,$(PYTHON)) && echo yes),,\
		$(error Install Python $(PYTHON_VERSION), which the tests need, or give its path in PYTHON))
	@$(call has_test_version,$(BIN)/python) || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

docs/openapi.json: .venv/installed $(wildcard search/*.py search/*/*.py webui/*/*.py)
	$(BIN)/python -m webui.api.openapi > $@
