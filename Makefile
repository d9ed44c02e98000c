PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

# The tests start Python hundreds of times, and it would compile skillsync at each.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint fuzz bench browser agents live wine action-pins

demo: .venv/installed
	$(BIN)/python examples/demo.py

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --dist worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict skillsync action

fuzz: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --hypothesis-profile=long -m "hypothesis or sweep" $(ARGS)

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

browser: .venv/installed-browser
	$(BIN)/python -m tests.browser $(ARGS)

agents: .venv/installed-dev
	$(BIN)/python -m tests.real_agents $(ARGS)

live: .venv/installed
	$(BIN)/python -m tests.live $(ARGS)

wine: .venv/installed-dev
	$(BIN)/python -m tests.wine $(ARGS)

action-pins: .venv/installed-dev
	$(BIN)/python -m pip install --quiet uv
	echo hatchling | $(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.13 \
		--generate-hashes --no-annotate --no-header pyproject.toml - -o action/requirements.txt

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[dev]"
	touch $@ .venv/installed

.venv/installed-browser: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --no-compile playwright
	touch $@
