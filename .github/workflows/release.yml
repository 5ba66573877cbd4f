name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - run: make dist
        env:
          VERSION: ${{ github.ref_name }}
      # A tag such as v1.2.0-rc1 must not become the latest release, which the Action takes by default.
      - run: gh release create "$VERSION" dist/*.tar.gz dist/checksums.txt --verify-tag --generate-notes --prerelease="$PRERELEASE"
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: ${{ github.ref_name }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
