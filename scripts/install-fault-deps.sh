#!/bin/sh
# Installs what the fault suite needs beyond Cairn's own dependencies: PgBouncer and mkfs.ext4.
set -eu
PATH=$PATH:/usr/sbin:/sbin

set --
command -v pgbouncer >/dev/null || set -- "$@" pgbouncer
command -v mkfs.ext4 >/dev/null || set -- "$@" e2fsprogs
if [ $# -gt 0 ] && ! "$(dirname "$0")/apt-install.sh" "$@"; then
	echo "The fault suite needs: $*. Install them, then try again." >&2
	exit 1
fi
if [ "$(id -u)" -ne 0 ] && ! sudo -n true 2>/dev/null; then
	echo "The fault suite mounts a scratch file system, so it needs root, or sudo without a password ('sudo -v' gives that for a while)." >&2
	exit 1
fi
