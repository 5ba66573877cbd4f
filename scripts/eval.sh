#!/bin/sh
# Scores a fresh server on the named evaluation sets. With none named, it scores all, replays the real sessions,
# and runs the tests tagged eval.
set -eu

[ -x "$CAIRN_SHARED/eval/evaluate.py" ] || {
	echo "The evaluation sets are not in $CAIRN_SHARED: set CAIRN_SHARED to the folder that holds eval/ and samples/." >&2
	exit 1
}
[ $# -gt 0 ] || {
	set -- lessons decisions cues stackfaq locomo longmemeval logs
	tagged=yes
}

CAIRN_DATA_DIR=$(mktemp -d)
export CAIRN_DATA_DIR
trap 'bin/cairn down >/dev/null; rm -rf "$CAIRN_DATA_DIR"' EXIT
url=$(bin/cairn up --detach --http 127.0.0.1:0 --nats 127.0.0.1:0 --json | sed -n 's/.*"url": "\(.*\)".*/\1/p')
CAIRN_URL=$url CAIRN_TOKEN=$(cat "$CAIRN_DATA_DIR/admin.token") python3 "$CAIRN_SHARED/eval/evaluate.py" "$@"

[ -n "${tagged:-}" ] || exit 0
for store in given learnt; do
	env -u CAIRN_DATA_DIR python3 "$CAIRN_SHARED/eval/replay.py" "$PWD/bin/cairn" $store
done
env -u CAIRN_DATA_DIR go test -tags eval -timeout 2h work
