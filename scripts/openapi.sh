#!/bin/sh
# openapi.sh BINARY prints the OpenAPI document that a scratch server serves.
set -eu

binary=${1:?give the path of a cairn binary}
CAIRN_DATA_DIR=$(mktemp -d)/data
export CAIRN_DATA_DIR
trap '"$binary" down >/dev/null; rm -rf "$(dirname "$CAIRN_DATA_DIR")"' EXIT
url=$("$binary" up --detach --http 127.0.0.1:0 --nats 127.0.0.1:0 --json | sed -n 's/.*"url": "\(.*\)".*/\1/p')
curl -fsS --noproxy '*' "$url/v1/openapi.json"
