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

# skillsync is timed as a user has it: alone in an environment, not editable, and compiled.
bench: .venv/bench
	.venv/bench/bin/python -I -m pip install --quiet .
	.venv/bench/bin/python -m benchmarks $(ARGS)

browser: .venv/installed-browser
	$(BIN)/python -m tests.browser $(ARGS)

agents: .venv/installed-dev
	$(BIN)/python -m tests.real_agents $(ARGS)

live: .venv/installed
	$(BIN)/python -m tests.live $(ARGS)

wine: .venv/installed-dev
	$(BIN)/python -m tests.wine $(ARGS)

# GitHub's hosted runners. The last step fails unless every pin has a wheel for each of them.
RUNNERS := $(foreach cpu,x86_64 aarch64,$(cpu)-manylinux_2_35 $(cpu)-apple-darwin $(cpu)-pc-windows-msvc)
FOR_THE_ACTION := --quiet --python-version 3.13 --only-binary :all:

action-pins: .venv/installed-dev
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile $(FOR_THE_ACTION) --upgrade --universal --generate-hashes \
		--no-annotate --no-header pyproject.toml action/requirements.in -o action/requirements.txt
	for runner in $(RUNNERS); do \
		echo $$runner; \
		$(BIN)/uv pip install $(FOR_THE_ACTION) --python-platform $$runner --python $(BIN)/python \
			--dry-run --target .venv/no-packages --require-hashes -r action/requirements.txt || exit; \
	done

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[dev]"
	touch $@ .venv/installed

.venv/bench:
	$(PYTHON) -m venv $@

.venv/installed-browser: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --no-compile playwright
	touch $@
