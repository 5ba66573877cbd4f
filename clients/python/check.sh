#!/usr/bin/env bash
# Installs the client into a virtual environment, lints and type-checks it, and tests it against a real server.
set -euo pipefail

if [ $# -lt 1 ] || [ ! -x "$1" ]; then
  echo "usage: $0 PATH_OF_CAIRN_BINARY [PYTEST_ARGUMENTS...]" >&2
  exit 2
fi
CAIRN_BINARY=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
export CAIRN_BINARY
shift
cd "$(dirname "$0")"

[ -x .venv/bin/pip ] || python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check '.[dev]'
.venv/bin/ruff check .
.venv/bin/ruff format --check .
.venv/bin/mypy
.venv/bin/pytest -q "$@"
