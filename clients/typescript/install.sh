#!/bin/sh
# Installs the tools that build and check the client, if they are missing or out of date.
set -eu
cd "$(dirname "$0")"

../../scripts/install-node.sh
if ! cmp -s package-lock.json node_modules/installed.json; then
	npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error >&2
	cp package-lock.json node_modules/installed.json
fi
