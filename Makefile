BIN := .venv/bin
# Many tests start a new Python, which would otherwise compile the whole package each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-fast portability thorough faults lint docs reference setup experiments gpu-check

run: .venv/has-envs
	$(BIN)/jaxgene train boxing --seed 5 --fights 30000 --out runs/boxing --resume
	$(BIN)/jaxgene report runs/boxing --champions 12

test: .venv/has-test
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile -m "not portability and not thorough"

# The golden digests, stepping, the rules, selection and stored runs.
test-fast: .venv/has-test
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 @tests/quick.txt

portability: setup
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadgroup -m "portability and not thorough"

thorough: setup
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 -m thorough

faults: setup
	$(BIN)/python -m tests.support.fault_injection $(FAULTS)

lint: setup node_modules/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror jaxgene/sim/kernel/source/* tests/support/*.cpp
	npx biome ci .
	npx tsc
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The manual as a site, in build/site. A broken link or anchor is an error.
docs: setup
	$(BIN)/python -m scripts.manual.site
	$(BIN)/zensical build --clean --strict

# The pages that come from the code, and the tutorial's notebook.
reference: setup
	$(BIN)/python -m scripts.manual

experiments: setup
	$(BIN)/python -m experiments
	$(BIN)/python -m experiments.learned

gpu-check: .venv/has-envs
	$(BIN)/jaxgene doctor --gpu-check --out runs/gpu-check.json

setup: .venv/has-dev

# Each of these extras includes those before it.
.venv/has-envs: pyproject.toml
	sh scripts/setup.sh envs
	touch $@

.venv/has-test: pyproject.toml
	sh scripts/setup.sh test
	touch .venv/has-envs $@

.venv/has-dev: pyproject.toml
	sh scripts/setup.sh dev
	touch .venv/has-envs .venv/has-test $@

node_modules/.ready: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@
