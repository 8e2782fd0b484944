PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
OTHER_BENCHMARKS := start_up window_delay editor_speed long_run table_loading picture_loading frozen_prefix cluster_speed sweep_speed

# Many tests start a process, which would otherwise compile every module anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint bench acceptance soak fuzz pictures gpu peers window-libraries test-tools

run: $(VENV)/.app window-libraries
	$(BIN)/layerloom $(ARGS)

test: $(VENV)/.dev test-tools
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: peers test-tools
	PYTHONPATH=tests $(BIN)/python -m benchmarks.training_speed $(ARGS)
	for name in $(OTHER_BENCHMARKS); do PYTHONPATH=tests $(BIN)/python -m benchmarks.$$name || exit; done

acceptance: peers $(VENV)/.fuzz test-tools
	@sh tools/system_packages.sh embedded
	$(BIN)/python -m pytest -m acceptance $(ARGS)

soak: $(VENV)/.dev test-tools
	$(BIN)/python -m pytest -m acceptance -s tests/acceptance/test_soak.py $(ARGS)

fuzz: $(VENV)/.fuzz
	PYTHONPATH=tests $(BIN)/python -m fuzzing $(ARGS)

pictures: peers test-tools
	$(BIN)/python tools/make_pictures.py $(ARGS)

# For a machine with an NVIDIA card. See docs/cluster.md.
gpu: peers
	sh tools/check_card.sh $(BIN)/python

peers: $(VENV)/.peers

window-libraries:
	@sh tools/system_packages.sh window

test-tools:
	@sh tools/system_packages.sh window tests

# pip comes last in a new environment, so one that was left half made is made again.
$(BIN)/pip:
	@$(PYTHON) tools/check_python.py
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh tools/system_packages.sh venv
	$(PYTHON) -m venv $(VENV)

$(VENV)/.app: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Layerloom into $(VENV). The first time takes a minute or two."
	$(INSTALL) .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@touch $@ $(VENV)/.app

$(VENV)/.fuzz: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev,fuzz]'
	@touch $@ $(VENV)/.dev $(VENV)/.app

$(VENV)/.peers: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[cluster,cuda,verify,dev,peers]'
	@touch $@ $(VENV)/.dev $(VENV)/.app
