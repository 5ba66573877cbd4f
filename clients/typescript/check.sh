#!/bin/sh
# Lints and type-checks the client, tests it against a real server, and uses its packed archive from another folder.
set -eu
CAIRN_BINARY=$(cd "$(dirname "${1:?give the path of a cairn binary}")" && pwd)/$(basename "$1")
export CAIRN_BINARY
cd "$(dirname "$0")"
client=$PWD

./install.sh
rm -rf build dist
elsewhere=$(mktemp -d)
trap 'rm -rf "$elsewhere"' EXIT
npm pack --silent --pack-destination "$elsewhere"
node_modules/.bin/tsc
npm run --silent lint
node --test --test-reporter=spec build/test/*.test.js

cd "$elsewhere"
echo '{"type": "module"}' >package.json
npm install --offline --no-audit --no-fund --silent ./cairn-client-*.tgz
cp "$client/examples/orchestrator.ts" .
"$client/node_modules/.bin/tsc" --strict --module nodenext --target es2022 --lib es2023 \
	--typeRoots "$client/node_modules/@types" --types node orchestrator.ts
# The address is not one, so the example reaches no server, and must go ahead without its briefing.
CAIRN_URL='not an address' XDG_STATE_HOME=$elsewhere node orchestrator.js 'Add a discount' 2>/dev/null | grep -F '(no briefing)'
