#!/bin/sh
# generate.sh OPENAPI_DOCUMENT [-check] rewrites src/api.ts, or with -check fails if it is out of date.
set -eu
document=$(cd "$(dirname "${1:?give the path of the OpenAPI document}")" && pwd)/$(basename "$1")
cd "$(dirname "$0")"

./install.sh
node_modules/.bin/tsc --noCheck --module nodenext --outDir build/scripts scripts/generate.ts
node build/scripts/generate.js "$document" ../../pkg/events/schemas/cairn.response.persisted.json >build/api.ts.new
if cmp -s build/api.ts.new src/api.ts; then
	exit 0
elif [ "${2:-}" = -check ]; then
	echo 'clients/typescript/src/api.ts is out of date. Run "make generate", and commit the result.' >&2
	exit 1
fi
mv build/api.ts.new src/api.ts
echo 'wrote clients/typescript/src/api.ts'
