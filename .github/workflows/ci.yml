name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: Checks and unit tests (Linux)
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: .ci/run --no-matrix

  other-systems:
    name: Unit tests (${{ matrix.os }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install --editable '.[test]'
      # With CI set, a missing oracle is a failure. Only the Linux job installs them all.
      - run: env -u CI python -m pytest --quiet --numprocesses auto

  wheel:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    outputs:
      targets: ${{ steps.list.outputs.targets }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: pipx run build --wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl
          if-no-files-found: error
      - id: list
        run: |
          targets=$(jq -c '[.hosts | to_entries[] | "\(.key)@\(.value.releases[].version)"]' compatibility.json)
          echo "targets=$targets" >> "$GITHUB_OUTPUT"

  matrix:
    name: ${{ matrix.target }}
    needs: wheel
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.wheel.outputs.targets) }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - uses: actions/download-artifact@v4
        with:
          name: wheel
          path: dist
      - run: scripts/matrix --wheel dist/*.whl "$TARGET"
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: run-${{ matrix.target }}
          path: |
            ~/.cache/autopolicy-matrix/runs/*/*/host.log
            ~/.cache/autopolicy-matrix/runs/*/*/*.jsonl
          include-hidden-files: true
