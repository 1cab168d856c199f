name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test-ubuntu:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: scripts/test
        env:
          TABWRIGHT_BROWSER: google-chrome # the one that Ubuntu's AppArmor allows a sandbox

  # tests/e2e watches processes through /proc, so macOS runs the other suites.
  test-macos:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: scripts/test quick
      - run: cmake --build build && ctest --test-dir build --output-on-failure --parallel 3 --label-regex browser
      - run: tests/acceptance/accept build/tabwright
      - run: tests/packaging/node-package
      - run: tests/packaging/python-package
      - name: Install from the formula
        run: |
          git checkout -B main
          brew tap local/tabwright "$PWD"
          brew install --HEAD local/tabwright/tabwright
          brew test --HEAD local/tabwright/tabwright

  release-linux:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    container:
      image: node:22-bookworm
      options: --privileged # the proof mounts /proc in a root folder of its own
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: apt-get update && apt-get install --yes python3-venv debootstrap
      - run: scripts/release dist
      - run: tests/optin/release/run dist
      - run: tests/packaging/python-package dist/*.whl && tests/packaging/node-package "$PWD"/dist/*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: tabwright-${{ matrix.runner }}
          path: dist/

  release-macos:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: scripts/release dist
      - run: brew install uv && tests/optin/release/install-and-demo "$PWD/dist"
      - uses: actions/upload-artifact@v4
        with:
          name: tabwright-${{ matrix.runner }}
          path: dist/
