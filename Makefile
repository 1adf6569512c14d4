BIN := .venv/bin

.PHONY: run test lint setup experiments

run: setup
	$(BIN)/jaxgene train demo --out runs/demo --resume
	$(BIN)/jaxgene report runs/demo --champions 10

test: setup
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

experiments: setup
	$(BIN)/python -m benchmarks.experiments

setup: .venv/ready

.venv/ready: pyproject.toml
	sh scripts/setup.sh
	touch $@
