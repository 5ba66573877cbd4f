#!/bin/sh
# api-check.sh COMMIT fails if the work tree's Go API or OpenAPI document would break a program written against COMMIT.
set -eu

base=${1:?give the commit to compare with, as in: make api-check BASE=main}
here=$(pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GOWORK=off
apidiff() { "$here/scripts/tool.sh" golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5 "$@"; }

# describe DIR NAME writes NAME.api and NAME.json for the source in DIR.
describe() (
	cd "$1"
	apidiff -m -w "$scratch/$2.api" github.com/cairn/cairn
	go build -ldflags='-s -w' -o "$scratch/$2" ./cmd/cairn
	"$here/scripts/openapi.sh" "$scratch/$2" >"$scratch/$2.json"
)

mkdir "$scratch/source"
git archive "$base" | tar -x -C "$scratch/source"
describe "$scratch/source" old
describe "$here" new

status=0
changes=$(apidiff -m -incompatible "$scratch/old.api" "$scratch/new.api" 2>/dev/null)
# A service's Config has fields of internal types. No program can name those, so they may move to another internal package.
internal='[^ ]*cairn/internal/[^ ]*'
broken=$(printf '%s\n' "$changes" | sed -E "\#^- \./services/[a-z]+\.Config\.[A-Za-z]+: changed from $internal(\.[A-Za-z]+) to $internal\1\$#d")
[ -z "$broken" ] || {
	printf 'The Go API has incompatible changes:\n%s\n' "$broken"
	status=1
}
scripts/tool.sh github.com/oasdiff/oasdiff@v1.39.0 breaking --fail-on ERR "$scratch/old.json" "$scratch/new.json" || status=1
[ $status -ne 0 ] || echo "Nothing written against $base breaks."
exit $status
