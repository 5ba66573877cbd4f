#!/bin/sh
# Lints the JavaScript, and drives the dashboard of the cairn binary $1 in Chromium, which it installs if it is missing.
# Further arguments go to Node.
set -eu
CAIRN_BINARY=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
shift
cd "$(dirname "$0")/../e2e/browser"

have() { command -v "$1" >/dev/null 2>&1; }

browser() {
	for name in "${CHROMIUM:-chromium}" chromium-browser google-chrome '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'; do
		command -v "$name" && return 0
	done
	return 1
}

missing=
browser >/dev/null || missing=' chromium'
have npm || missing="$missing nodejs npm"
if [ -n "$missing" ]; then
	install="apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends$missing"
	if have apt-get && [ "$(id -u)" -eq 0 ]; then
		sh -c "$install" >&2
	elif have apt-get && have sudo && sudo -n true 2>/dev/null; then
		sudo sh -c "$install" >&2
	else
		echo "The browser tests need:$missing. Install that, or set CHROMIUM to the browser's path." >&2
		exit 1
	fi
fi

if ! node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'; then
	echo "The browser tests need Node 20 or later, and this is $(node --version). Put a newer one first on PATH." >&2
	exit 1
fi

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
