#!/bin/sh
# Runs govulncheck where its database can be reached, and says so where it cannot.
set -eu

if curl -fsS --max-time 10 -o /dev/null https://vuln.go.dev/index/db.json 2>/dev/null; then
	GOWORK=off scripts/tool.sh golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./...
else
	echo "govulncheck was not run: its database cannot be reached from here."
fi
