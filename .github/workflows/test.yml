name: Test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      # The tests of faults need user namespaces.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: tools/test
  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - name: Judge a template with the action
        uses: ./
        with:
          path: fixtures/templates/shortcut
          args: --explore
          report-name: macos
      - uses: actions/setup-python@v7
        if: ${{ !cancelled() }}
        with:
          python-version: "3.11"
      # tools/test is for Linux: it installs with apt, and some tests use namespaces.
      - name: Test keys, processes and stores
        if: ${{ !cancelled() }}
        shell: bash
        run: |
          source tools/environment.sh
          prepare dev
          .venv/bin/pytest -n 0 tests/engines/test_macos.py tests/harness/test_using.py tests/harness/test_blame.py \
            tests/history/test_kept.py tests/verify/test_faults.py
  container:
    runs-on: ubuntu-latest
    container: ubuntu:24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: ./
        with:
          path: fixtures/templates/counter
          report-name: container
