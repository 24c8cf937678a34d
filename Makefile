# Each target builds the virtual environment that it needs, from pinned versions.
PYTHON ?= python3
GAME ?= survive
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
PEERS := .venv-peers
RELEASE ?= 1ea7740

.PHONY: train test lint bench interop notebooks

# make train GAME=supply ARGS="--opponent league"
train: $(VENV)/.train
	$(BIN)/card-envs train $(GAME) $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev $(PEERS)/.installed build/release-$(RELEASE)
	$(BIN)/card-envs bench --game leduc --game hearts --game hanabi --peers $(PEERS)/bin/python \
		--release build/release-$(RELEASE) $(ARGS)

interop:
	interop/run.sh $(ARGS)

notebooks: $(VENV)/.dev
	$(INSTALL) jupyterlab
	$(BIN)/jupyter lab notebooks

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.train $(VENV)/.dev: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV); the first time takes a few minutes."
	$(INSTALL) torch
	$(INSTALL) --editable ".[$*]"
	@touch $@

$(PEERS)/.installed: experiments/recipes/peers.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement $<
	@touch $@

build/release-%:
	mkdir -p build
	git archive --prefix=release-$*/ $* | tar -x -C build
