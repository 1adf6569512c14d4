# The quick tests, which hold the golden digests, and the life of a run on each system.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  quick:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - run: python -m pip install --editable ".[dev]"
      - run: python -m jaxgene doctor
      - run: python -m pytest --numprocesses=auto "@tests/quick.txt"
      - run: python -m pytest tests/training/test_systems.py -m portability -k "not wine"
