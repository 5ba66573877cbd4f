#!/usr/bin/env bash
# Provides cairn for run.sh, unless it is installed already. "download" takes a released archive. Failing that,
# "key" prints the cache key of a build from source, or nothing if there is no Go, and "build" builds it.
set -euo pipefail
binary=$RUNNER_TEMP/cairn-bin/cairn
if [[ -x $binary ]] || command -v cairn > /dev/null; then
  exit 0
fi
cd "$(dirname "$0")/.."

fetch() {
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 10 --max-time 120 --output "$2" "$1"
}

sha256() {
  if command -v sha256sum > /dev/null; then sha256sum "$1"; else shasum -a 256 "$1"; fi | cut -d ' ' -f 1
}

download() {
  local version=${STEP_VERSION:-} platform work expected archive
  if [[ -z $version && ${ACTION_REF:-} =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]]; then
    version=$ACTION_REF
  fi
  local release=${GITHUB_SERVER_URL:-https://github.com}/${ACTION_REPOSITORY:-cairn/cairn}/releases
  if [[ -z $version || $version == latest ]]; then
    release+=/latest/download
  else
    release+=/download/v${version#v}
  fi
  platform=$(tr '[:upper:]' '[:lower:]' <<< "${RUNNER_OS}_$RUNNER_ARCH" | sed 's/macos/darwin/; s/x64/amd64/')
  work=$(mktemp -d "$RUNNER_TEMP/cairn-release.XXXXXX")

  if ! fetch "$release/checksums.txt" "$work/checksums.txt"; then
    echo "No release of cairn was found at $release."
    return
  fi
  if ! read -r expected archive < <(grep -E "^[0-9a-f]{64}  cairn_[A-Za-z0-9.+-]+_$platform\.tar\.gz\$" "$work/checksums.txt"); then
    echo "The release at $release has no archive for $platform."
    return
  fi
  fetch "$release/$archive" "$work/$archive"
  if [[ $(sha256 "$work/$archive") != "$expected" ]]; then
    echo "::error::$archive does not match its checksum, so it is not used."
    exit 1
  fi
  tar -C "$work" -xzf "$work/$archive" "${archive%.tar.gz}/cairn"
  mkdir -p "$(dirname "$binary")"
  mv "$work/${archive%.tar.gz}/cairn" "$binary"
}

case $1 in
  download)
    download
    ;;
  key)
    if ! command -v go > /dev/null; then
      echo "cairn cannot be built either, because this runner has no Go." >&2
      exit 0
    fi
    sources=$(find go.mod cmd internal pkg services -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | git hash-object --stdin)
    echo "key=cairn-$RUNNER_OS-$RUNNER_ARCH-$sources"
    ;;
  build)
    # The job's own Go settings are for its own code, which may be built for another system.
    env -u GOOS -u GOARCH -u GOFLAGS GOWORK=off GOTOOLCHAIN=auto CGO_ENABLED=0 go build -buildvcs=false -o "$binary" ./cmd/cairn >&2
    echo "built=true"
    ;;
esac
