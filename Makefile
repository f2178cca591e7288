# Each target does its own set-up, and needs only Python 3.11 or newer.

PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint install constraints

demo: $(INSTALLED)
	@# init overwrites nothing. The stored replies stay, so a second demo makes no calls.
	@rm -f demo/triage.py demo/cases.csv
	$(BIN)/promptboard init demo
	$(BIN)/promptboard eval demo/triage.py:triage demo/cases.csv --html demo/report.html

test: $(INSTALLED)
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@# The pip that comes with Python may be too old for --group and --build-constraint.
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --upgrade pip
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --build-constraint constraints.txt \
		--editable '.[local]' --group dev
	@touch $@

# Pins the newest versions that pyproject.toml allows. Run it with the oldest supported Python.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/python -m pip install --quiet --upgrade pip
	build/pins/bin/python -m pip install --quiet --editable '.[local]' --group dev hatchling editables
	echo '# The versions that make installs. Written by "make constraints".' > build/pins/constraints.txt
	build/pins/bin/python -m pip freeze --all --exclude-editable --exclude setuptools >> build/pins/constraints.txt
	mv build/pins/constraints.txt constraints.txt
