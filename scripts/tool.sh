#!/bin/sh
# tool.sh PACKAGE@VERSION ARGS... runs a Go program, installing it into the user's cache the first time.
set -eu

package=$1
shift
name=$(basename "${package%@*}")
dir=${XDG_CACHE_HOME:-$HOME/.cache}/cairn/tools/$name-${package#*@}
[ -x "$dir/$name" ] || GOWORK=off GOBIN=$dir go install "$package" >&2
exec "$dir/$name" "$@"
