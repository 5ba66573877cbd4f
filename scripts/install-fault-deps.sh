#!/bin/sh
# Installs what the fault suite needs beyond Cairn's own dependencies: PgBouncer and mkfs.ext4.
set -eu
PATH=$PATH:/usr/sbin:/sbin

missing=
command -v pgbouncer >/dev/null || missing="$missing pgbouncer"
command -v mkfs.ext4 >/dev/null || missing="$missing e2fsprogs"
[ -n "$missing" ] || exit 0

command -v apt-get >/dev/null || {
	echo "The fault suite needs:$missing. Install them, then try again." >&2
	exit 1
}
install="export DEBIAN_FRONTEND=noninteractive; apt-get update -qq; apt-get install -y -qq --no-install-recommends$missing"
if [ "$(id -u)" -eq 0 ]; then sh -c "$install" >&2; else sudo sh -c "$install" >&2; fi
