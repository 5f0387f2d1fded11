PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := pip install --disable-pip-version-check --quiet
INSTALL_TESTED := $(BIN)/$(PIP_INSTALL) --constraint constraints.txt
# Without bytecode, every process that a test starts would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-core test-newest lint lint-python lint-page docs device-check

demo: .venv/has-chem
	$(BIN)/decurve demo

test: .venv/has-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile

# The core alone, from its wheel, at the lowest version of each dependency that pyproject.toml allows.
CORE := .venv-core
CORE_INSTALL := $(CORE)/bin/$(PIP_INSTALL) --no-compile
CORE_TESTS := tests/test_install.py tests/tables tests/graph/formats \
	tests/geometry/kinds/test_curc.py tests/cli/test_curvature.py tests/cli/test_output.py

test-core: $(CORE)/installed
	$(CORE_INSTALL) --no-deps .
	OMP_NUM_THREADS=1 $(CORE)/bin/pytest --quiet $(CORE_TESTS)

$(CORE)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(CORE)
	sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\(.*\)",/\1==\2/p' pyproject.toml > $(CORE)/pins.txt
	$(CORE_INSTALL) --requirement $(CORE)/pins.txt pytest hypothesis pot
	touch $@

# The wheel and its extras at the newest versions that they allow, as a newcomer gets them today.
NEWEST := .venv-newest

test-newest:
	$(PYTHON) -m venv $(NEWEST)
	$(NEWEST)/bin/$(PIP_INSTALL) --no-compile --upgrade --upgrade-strategy eager '.[all]' pytest hypothesis lightning
	$(NEWEST)/bin/python --version
	$(NEWEST)/bin/pip list --disable-pip-version-check
	rm -rf build/newest
	$(NEWEST)/bin/decurve demo --epochs 2 --out build/newest
	$(NEWEST)/bin/decurve predict build/newest build/newest/test_predictions.csv -o build/newest/again.csv
	$(NEWEST)/bin/pytest --quiet --pyargs decurve

lint: lint-python lint-page

lint-python: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# The report's JavaScript and CSS. It needs Node.js with npm.
lint-page: node_modules/.package-lock.json
	npm run --silent lint

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund --ignore-scripts

device-check: .venv/has-dev
	$(BIN)/python -m benchmarks.models.device_check
	$(BIN)/pytest -m cuda tests/nn tests/train

docs: .venv/has-dev
	$(BIN)/python -m zensical build --clean --strict

# Installs the extra that the stem names, at the tested versions where this system has them. CI
# takes no others.
.venv/has-%: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL_TESTED) torch==2.13.0 && $(INSTALL_TESTED) --editable '.[$*]' || { \
		test -z "$$CI" && echo "The tested versions are not to be had here, so pip will choose." && \
		$(BIN)/$(PIP_INSTALL) --editable '.[$*]'; }
	touch $@
