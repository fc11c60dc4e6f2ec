PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest/bin

.PHONY: demo test pytest install lint docs lowest slow

demo: install
	$(BIN)/freight demo

# mypy uses one core, so the tests start beside it.
test: install
	$(MAKE) --jobs 2 lint pytest

# The source is compiled first, since many tests start new processes.
pytest: install
	$(BIN)/python -m compileall -q core plugins cli
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

slow: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

# The tests at the lowest versions that pyproject.toml allows. The test tools have no floors, so they come second.
lowest:
	$(PYTHON) -m venv --clear .venv/lowest
	$(LOWEST)/pip install --quiet uv
	$(LOWEST)/uv pip install --python $(LOWEST)/python --resolution lowest-direct --editable ".[chronos,cluster]"
	$(LOWEST)/uv pip install --python $(LOWEST)/python --editable ".[test]"
	OMP_NUM_THREADS=1 $(LOWEST)/pytest --numprocesses 2 --dist loadfile

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

docs: install
	$(BIN)/python docs/generate.py

# mypy cannot follow an editable install of this layout, so it reads the tree through a link.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .typing && ln -sfn .. .typing/freight
	MYPYPATH=.typing $(BIN)/mypy -p freight.core -p freight.plugins -p freight.cli
	$(BIN)/lint-imports
