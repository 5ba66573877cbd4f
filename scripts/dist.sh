#!/bin/sh
# Builds a static archive for each platform into dist/, with shell completions and a file of checksums.
set -eu

version=${VERSION:-$(git describe --tags --always --dirty)}
export CGO_ENABLED=0 GOWORK=off
rm -rf dist
mkdir -p dist/completions
for shell in bash zsh fish; do
	go run ./cmd/cairn completion $shell >dist/completions/cairn.$shell
done

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
	name=cairn_${version}_${platform%/*}_${platform#*/}
	GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath \
		-ldflags "-s -w -X github.com/cairn/cairn/internal/lib/version.release=$version" -o "dist/$name/cairn" ./cmd/cairn
	cp -R LICENSE README.md docs dist/completions "dist/$name/"
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
done

rm -r dist/completions
cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >checksums.txt
cat checksums.txt
