name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # The README's own command for each system.
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - if: runner.os != 'Windows'
        run: make test ARGS=-rfEs
      - if: runner.os == 'Windows'
        run: python tools/start.py test -rfEs

  # The linters, and the tests that need an extra or a peer.
  whole:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install PyTorch without CUDA
        run: |
          make .venv/bin/pip
          .venv/bin/pip install --no-deps --constraint constraints.txt --index-url https://download.pytorch.org/whl/cpu torch
      - run: .ci/run
