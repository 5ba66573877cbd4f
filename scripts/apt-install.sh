#!/bin/sh
# apt-install.sh PACKAGE... installs Debian packages as root or through sudo, and otherwise fails.
set -eu

install="apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $*"
command -v apt-get >/dev/null 2>&1 || exit 1
if [ "$(id -u)" -eq 0 ]; then
	sh -c "$install" >&2
else
	sudo -n sh -c "$install" >&2
fi
