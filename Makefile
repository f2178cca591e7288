# Each target does its own set-up, and needs only Python 3.11 or newer.

PYTHON ?= python3
# If the hub refuses the starter's model, name another: make demo MODEL=local:granite-2b
MODEL :=
EXTRAS := local,anthropic,mcp,otel,postgres,redis,web
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo homework test test-slow test-semantic lint bench reference messages install constraints

# Evaluates and locks the starter, edits three of its sections, asks which edit did harm, and repairs it.
# check and blame exit with 1 when they find something, as they are meant to here.
demo: $(INSTALLED)
	@rm -f demo/triage.py demo/cases.csv
	@$(BIN)/promptboard init demo > /dev/null
	@# An empty lock keeps the demo's out of this repository's root.
	@echo '{"version": 1, "prompts": {}}' > demo/promptboard.lock
	cd demo && ../$(BIN)/promptboard eval triage.py:triage cases.csv $(if $(MODEL),--model $(MODEL) )--gate accuracy=0.7 --lock --html "$$PWD/report.html"
	$(BIN)/python examples/edit_starter.py demo/triage.py
	cd demo && ../$(BIN)/promptboard check || [ $$? = 1 ]
	cd demo && ../$(BIN)/promptboard blame triage.py:triage --html "$$PWD/blame.html" || [ $$? = 1 ]
	cd demo && ../$(BIN)/promptboard optimize triage.py:triage --section teams --max-calls 250 --write --html "$$PWD/optimize.html"
	cd demo && ../$(BIN)/promptboard eval triage.py:triage --lock --html "$$PWD/repaired.html"

# Serves the homework grader. Options go in ARGS, as in: make homework ARGS='--port 8080'
homework: $(INSTALLED)
	$(BIN)/python -m homework $(ARGS)

# The tests start about a hundred processes. Without bytecode, each would compile the source.
test: $(INSTALLED)
	@$(BIN)/python -m compileall -q -x /starter/ src examples/homework/src
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadscope --no-loadscope-reorder

test-slow: $(INSTALLED)
	$(BIN)/pytest --numprocesses logical --maxprocesses 8 -m slow

# On Linux, PyPI's torch is a CUDA build of several GB. For the CPU one, set PIP_EXTRA_INDEX_URL to
# PyTorch's CPU index, or install it into .venv first.
test-semantic: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt torch==2.13.0
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --build-constraint constraints.txt \
		--editable '.[semantic]'
	$(BIN)/pytest -m semantic

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --quiet -m typing tests/test_docs.py
	$(BIN)/lint-imports

# Measures speed beside the peers, which it installs from PyPI under build/peers.
bench: $(INSTALLED)
	$(BIN)/python benchmarks/speed/run.py

reference: $(INSTALLED)
	$(BIN)/python -m tests.support.reference

# Adds the source's new messages to the catalogs, and removes those that it no longer has.
messages: $(INSTALLED)
	$(BIN)/python -m tests.support.catalog

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@# The pip that comes with Python may be too old for --group and --build-constraint.
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --upgrade pip
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --build-constraint constraints.txt \
		--no-compile --editable '.[$(EXTRAS)]' --editable examples/homework --group dev
	@# pip would compile on one core, the packages' own tests too. Some files are for other Pythons.
	@$(BIN)/python -m compileall -qq -j 0 -x 'site-packages/.*/tests/' .venv/lib || true
	@touch $@

# Pins the newest versions that pyproject.toml allows. Run it with the oldest supported Python.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/python -m pip install --quiet --upgrade pip
	build/pins/bin/python -m pip install --quiet --editable '.[$(EXTRAS)]' --editable examples/homework \
		--group dev hatchling editables
	echo '# The versions that make installs. Written by "make constraints".' > build/pins/constraints.txt
	build/pins/bin/python -m pip freeze --all --exclude-editable --exclude setuptools >> build/pins/constraints.txt
	mv build/pins/constraints.txt constraints.txt
