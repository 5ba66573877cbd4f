#!/bin/sh
# Installs git and PostgreSQL 15 or later if they are missing, with the machine's package manager.
# Without root or sudo it prints the command and fails.
set -eu

have() { command -v "$1" >/dev/null 2>&1; }

# Looks in the same places as internal/server/postgres/programs.go.
have_postgres() {
	for server in "$(command -v postgres || true)" "${CONDA_PREFIX:-/opt/conda}/bin/postgres" \
		/usr/lib/postgresql/*/bin/postgres /usr/pgsql-*/bin/postgres /usr/libexec/postgresql*/postgres \
		/opt/homebrew/opt/postgresql*/bin/postgres /usr/local/opt/postgresql*/bin/postgres \
		/home/linuxbrew/.linuxbrew/opt/postgresql*/bin/postgres \
		/Applications/Postgres.app/Contents/Versions/*/bin/postgres /usr/local/pgsql/bin/postgres; do
		[ -x "$server" ] || continue
		version=$("$server" --version 2>/dev/null) || continue
		version=${version#*) }
		[ "${version%%[!0-9]*}" -ge 15 ] 2>/dev/null && return 0
	done
	return 1
}

# packages NAME lists what to install, where NAME is this package manager's PostgreSQL server.
packages() {
	have git || printf ' git'
	have_postgres || printf ' %s' "$1"
}

# Debian's package starts a system-wide server on port 5432, which Cairn does not use. On a machine that never had
# PostgreSQL, that is turned off. Reinstalling brings back programs that were removed from under the package manager.
apt_command() {
	printf 'export DEBIAN_FRONTEND=noninteractive; apt-get update -qq; '
	if ! have_postgres && [ ! -e /etc/postgresql-common ]; then
		printf 'mkdir -p /etc/postgresql-common/createcluster.d && '
		printf 'echo create_main_cluster = false >/etc/postgresql-common/createcluster.d/cairn.conf && '
	fi
	damaged=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' 'postgresql-[0-9][0-9]' 'postgresql-client-[0-9][0-9]' 2>/dev/null |
		sed -n 's/^installed / /p' | tr -d '\n')
	printf 'apt-get install -y -qq --no-install-recommends --reinstall%s' "$(packages "postgresql$damaged")"
}

[ -n "$(packages postgresql)" ] || exit 0
missing=$(packages 'PostgreSQL (15 or later)')

needs_root=yes
if [ "$(uname -s)" = Darwin ] && have brew; then
	install="brew install$(packages postgresql@17)" needs_root=no
elif have apt-get; then
	install=$(apt_command)
elif have dnf; then
	install="dnf install -y$(packages postgresql-server)"
elif have pacman; then
	install="pacman -S --noconfirm$(packages postgresql)"
elif have apk; then
	install="apk add$(packages postgresql)"
elif have zypper; then
	install="zypper --non-interactive install$(packages postgresql-server)"
elif have brew; then
	install="brew install$(packages postgresql@17)" needs_root=no
else
	echo "Cairn needs:$missing. No known package manager was found; see https://www.postgresql.org/download/" >&2
	exit 1
fi

if [ "$needs_root" = no ] || [ "$(id -u)" -eq 0 ]; then
	echo "Installing:$missing" >&2
	sh -c "$install" >&2
elif have sudo && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v -p "Password for sudo, to install$missing: "; }; }; then
	echo "Installing through sudo:$missing" >&2
	sudo sh -c "$install" >&2
else
	printf 'Cairn needs:%s. Run this as root, then try again:\n  %s\n' "$missing" "$install" >&2
	exit 1
fi

if [ -n "$(packages postgresql)" ]; then
	echo "Still missing:$(packages 'PostgreSQL 15 or later'). This system's package may be too old; see https://www.postgresql.org/download/" >&2
	exit 1
fi
