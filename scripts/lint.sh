#!/bin/sh
# Checks formatting, runs the linters on all code, and builds the root module as `go install` would for each platform.
set -eu

tools=${XDG_CACHE_HOME:-$HOME/.cache}/cairn/tools
[ -x "$tools/python/bin/mypy" ] || { python3 -m venv "$tools/python" && "$tools/python/bin/pip" install --quiet ruff==0.17.8 mypy==2.5.0; }

unformatted=$(git ls-files '*.go' | xargs gofmt -l)
[ -z "$unformatted" ] || {
	echo "Run gofmt on: $unformatted" >&2
	exit 1
}
go vet -tags eval,faults,upgrade work
scripts/tool.sh github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0 run ./... ./bench/... ./examples/...

# clients/python/check.sh checks the client, with its dependencies installed.
git ls-files '*.py' | grep -v '^clients/python/' | xargs "$tools/python/bin/ruff" check --quiet
git ls-files 'bench/*.py' | xargs "$tools/python/bin/mypy" --cache-dir /dev/null --ignore-missing-imports --disallow-untyped-defs

GOWORK=off go mod tidy -diff
GOWORK=off CGO_ENABLED=0 go build ./...
GOWORK=off CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build ./...
