# Tests that need a program which is not installed here, such as an agent CLI, skip and say so.
# .ci/run installs them all.
name: test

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
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      # Tests make Unix sockets in their folders, and the usual temporary folder on macOS is too long for that.
      PYTEST_ADDOPTS: --basetemp=/tmp/tests
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock

      - uses: actions/setup-node@v5
        with:
          node-version: 22

      - name: Install the sandbox and tools
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap git-lfs socat tmux
          # Ubuntu keeps bubblewrap from making user namespaces.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Install tools
        if: runner.os == 'macOS'
        run: brew install tmux

      - name: Install test runners
        run: |
          npm install --silent --prefix "$RUNNER_TEMP/runners" jest@30 mocha@11 vitest@3 pnpm@10
          echo "$RUNNER_TEMP/runners/node_modules/.bin" >> "$GITHUB_PATH"

      - name: Install Teamwright
        run: make .venv/.dev

      # Without a sandbox its tests would skip, and a broken profile would go unnoticed.
      - name: Check that the sandbox starts
        run: .venv/bin/python -c 'from teamwright.runtime import sandbox; assert sandbox.available()'

      - run: make check
        if: runner.os == 'Linux'

      - run: make test
