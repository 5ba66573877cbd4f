#!/bin/sh
# Installs Node and npm if they are missing, and checks that Node is new enough.
set -eu

if ! command -v npm >/dev/null 2>&1 && ! "$(dirname "$0")/apt-install.sh" nodejs npm; then
	echo "This needs Node 20 or later, with npm. Install them, then try again." >&2
	exit 1
fi
if ! node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'; then
	echo "This needs Node 20 or later, and this is $(node --version). Put a newer one first on PATH." >&2
	exit 1
fi
