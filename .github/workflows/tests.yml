name: Tests

on:
  pull_request:
    paths-ignore: ["data/submissions/**"]
  push:
    branches: [main]
    paths-ignore: ["data/submissions/**"]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  # A test skips, and says why, if the runner lacks its program or its material.
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install
        run: python3 scripts/run_tests.py --setup-only
      - name: Lint and check types
        run: |
          .venv/bin/ruff check .
          .venv/bin/ruff format --check .
          .venv/bin/lint-imports --no-cache
          .venv/bin/mypy
      - name: Download the official workbooks
        run: |
          PEDIABENCH_CACHE="$RUNNER_TEMP/pediabench" .venv/bin/pediabench data fetch
          echo "PEDIABENCH_TEST_WORKBOOKS=$RUNNER_TEMP/pediabench/workbooks" >>"$GITHUB_ENV"
      - name: Test
        run: python3 scripts/run_tests.py

  lowest-versions:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.10"
      - run: pip install uv
      - run: scripts/check_lowest_versions.sh
