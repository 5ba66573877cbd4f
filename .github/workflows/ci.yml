name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade test builds an earlier commit
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/cairn
          key: cairn-${{ runner.os }}-${{ hashFiles('scripts/*.sh') }}
      - run: .ci/run
      - run: make vulncheck
