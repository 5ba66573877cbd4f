#!/usr/bin/env bash
# Provides cairn for run.sh. "key" prints the cache key of its build, or nothing if it is installed; "build" builds it.
set -euo pipefail
binary=$RUNNER_TEMP/cairn-bin/cairn
if [[ -x $binary ]] || command -v cairn > /dev/null; then
  exit 0
fi
cd "$(dirname "$0")/.."

if [[ $1 == key ]]; then
  sources=$(find go.mod cmd internal pkg services -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | git hash-object --stdin)
  echo "key=cairn-$RUNNER_OS-$RUNNER_ARCH-$sources"
else
  # The job's own Go settings are for its own code, which may be built for another system.
  env -u GOOS -u GOARCH -u GOFLAGS GOWORK=off GOTOOLCHAIN=auto CGO_ENABLED=0 go build -buildvcs=false -o "$binary" ./cmd/cairn >&2
  echo "built=true"
fi
