#!/bin/sh
# Runs mem0_search.py on one thread, or with "install" only installs mem0. The first run installs it into a Python
# environment in the user's cache folder, which takes several gigabytes.
set -eu

venv=${XDG_CACHE_HOME:-$HOME/.cache}/cairn/peers/mem0-2.2.1

if [ ! -e "$venv/installed" ]; then
	if ! command -v micromamba >/dev/null; then
		echo "mem0.sh: micromamba is needed to fetch spaCy's English model; install it and run this again" >&2
		exit 1
	fi
	echo "Installing mem0 into $venv" >&2
	python3 -m venv "$venv"
	nice "$venv/bin/pip" install --quiet --no-compile --no-cache-dir 'mem0ai[nlp]==2.2.1' qdrant-client==1.21.0 \
		fastembed==0.10.0 spacy==3.8.21 sentence-transformers==6.3.0 transformers==5.27.1 torch==2.16.0 >&2
	rm -rf "$venv/spacy-model"
	nice micromamba create --quiet --yes --prefix "$venv/spacy-model" --channel conda-forge --no-deps \
		spacy-model-en_core_web_sm=3.8.0 >&2
	cp -R "$venv"/spacy-model/en_core_web_sm* "$("$venv/bin/python" -c 'import site; print(site.getsitepackages()[0])')"
	touch "$venv/installed"
fi
[ "${1:-}" = install ] && exit 0

shared=${CAIRN_SHARED:?set CAIRN_SHARED to the folder that holds eval/peer_mem0.py}
PYTHONPATH=$shared/eval OMP_NUM_THREADS=1 exec "$venv/bin/python" -X pycache_prefix="$venv/bytecode" "$(dirname "$0")/mem0_search.py"
