PYTHON ?= python3
PIP = -m pip install --quiet --disable-pip-version-check

.PHONY: report test quick coverage lint bench accuracy simulate sample manual schema formulas libraries clean

report: .venv/installed libraries
	.venv/bin/mkreport diabetes

test: .venv-test/installed libraries
	.venv-test/bin/python -m pytest -q -n auto --maxprocesses 4

quick: .venv-test/installed
	.venv-test/bin/python -m pytest -q -n auto --maxprocesses 4 -m "not slow"

coverage: .venv-test/installed libraries
	.venv-test/bin/python -m pytest -q -n auto --maxprocesses 4 \
		-p tests.untraced --cov=src/mkreport --cov-branch --cov-report=term:skip-covered \
		--cov-fail-under=90

lint: .venv-test/linters
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports

bench: .venv-test/installed .venv-skore/installed libraries
	.venv-test/bin/python tests/benchmarks/speed.py --skore-python .venv-skore/bin/python

accuracy: .venv-test/installed
	.venv-test/bin/python -m tests.benchmarks.accuracy $(if $(TABLES),"$(TABLES)")

# Each writes its part of docs/simulation.md. A missed target fails, once the rest have run.
SIMULATIONS = plans simulation supplied fairness drift weeks net_gain ranges weights counts series follow_up
simulate: .venv-test/installed
	missed=0; for part in $(SIMULATIONS); do \
		.venv-test/bin/python -m tests.benchmarks.$$part || missed=1; done; exit $$missed

sample: .venv-test/installed libraries
	.venv-test/bin/python scripts/sample.py

manual: .venv-test/installed libraries
	.venv-test/bin/python scripts/manual.py

schema: .venv-test/installed
	.venv-test/bin/python scripts/schema.py

formulas: .venv-test/installed
	.venv-test/bin/python scripts/formulas.py

libraries:
	@sh scripts/system-libraries.sh "$(PYTHON)"

clean:
	rm -rf .venv .venv-test .venv-skore build dist src/*.egg-info

%/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mkreport needs Python 3.11 or later; try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $* || { rm -rf $*; exit 1; }

.venv/installed: pyproject.toml | .venv/bin/python
	.venv/bin/python $(PIP) -e .
	@touch $@

.venv-test/installed: pyproject.toml | .venv-test/bin/python
	.venv-test/bin/python $(PIP) -e '.[test]'
	@touch $@

.venv-test/linters: .venv-test/installed
	.venv-test/bin/python $(PIP) -e '.[test,lint]'
	@touch $@

.venv-skore/installed: | .venv-skore/bin/python
	.venv-skore/bin/python $(PIP) skore
	@touch $@
