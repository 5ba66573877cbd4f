#!/bin/sh
# Lints the JavaScript, and drives the dashboard of the cairn binary $1 in Chromium, which it installs if it is missing.
# Further arguments go to Node.
set -eu
CAIRN_BINARY=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
shift
cd "$(dirname "$0")/../e2e/browser"

browser() {
	for name in "${CHROMIUM:-chromium}" chromium-browser google-chrome '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'; do
		command -v "$name" && return 0
	done
	return 1
}

if ! browser >/dev/null && ! ../../scripts/apt-install.sh chromium; then
	echo "The browser tests need Chromium. Install it, or set CHROMIUM to the browser's path." >&2
	exit 1
fi
../../scripts/install-node.sh

modules=${XDG_CACHE_HOME:-$HOME/.cache}/cairn/browser
if ! cmp -s package.json "$modules/installed.json"; then
	mkdir -p "$modules"
	cp package.json "$modules/"
	npm install --prefix "$modules" --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
	cp package.json "$modules/installed.json"
fi

CHROMIUM=$(browser)
NODE_PATH=$modules/node_modules
export CAIRN_BINARY CHROMIUM NODE_PATH
(cd ../.. && "$modules/node_modules/.bin/eslint" --config e2e/browser/eslint.config.js e2e/browser services/gateway/internal/pages)
exec node --test-reporter=spec "$@" dashboard.test.js
