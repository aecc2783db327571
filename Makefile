PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PIP := "$(BIN)/python" -m pip --disable-pip-version-check --quiet
# pip leaves an editable install without bytecode, which slows every start under PYTHONDONTWRITEBYTECODE.
COMPILE := "$(BIN)/python" -m compileall -q epistemic query importers agent
INSTALLED := build/installed

.PHONY: demo test test-slow lint bench fuzz

demo: .venv/.has-package
	@"$(BIN)/epistemic" demo

test: .venv/.has-test
	"$(BIN)/python" -m pytest -q -n 2 -m "not slow" $(ARGS)

test-slow: .venv/.has-test
	"$(BIN)/python" -m pytest -q -n 2 -m slow $(ARGS)

# mypy and import-linter can't see through an editable install's mapping of query/, importers/ and agent/.
lint: .venv/.has-lint
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	rm -rf build/lib $(INSTALLED)
	$(PIP) install --no-deps --no-compile --target $(INSTALLED) .
	cd $(INSTALLED) && "$(BIN)/mypy" --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p epistemic
	cd $(INSTALLED) && "$(BIN)/lint-imports" --no-cache ../../pyproject.toml

bench: .venv/.has-test .venv/.has-bench
	"$(BIN)/python" -m tests.bench $(ARGS)

fuzz: .venv/.has-fuzz
	"$(BIN)/python" -m tests.fuzz $(ARGS)

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# Each stamp stands for an install, which is repeated only when pyproject.toml changes.
.venv/.has-package: pyproject.toml | .venv/bin/pip
	@echo "Setting up .venv"
	@$(PIP) install --editable .
	@$(COMPILE)
	@touch $@

.venv/.has-%: pyproject.toml | .venv/bin/pip
	@echo "Setting up .venv for make $*"
	@$(PIP) install --editable ".[$*]"
	@$(COMPILE)
	@touch $@ .venv/.has-package
