#!/usr/bin/env bash
# Runs onnx_encoder.py with its arguments. The first run installs ONNX Runtime
# into a Python environment in the user's cache folder.
set -euo pipefail

peer=${XDG_CACHE_HOME:-$HOME/.cache}/cairn/peers/onnxruntime-1.32.0
if [[ ! -e $peer/installed ]]; then
  echo "Installing ONNX Runtime in $peer" >&2
  python3 -m venv "$peer"
  "$peer/bin/pip" install --quiet onnxruntime==1.32.0 numpy >&2
  # Its only dependency is a hub client, which the script does not use.
  "$peer/bin/pip" install --quiet --no-deps tokenizers==0.22.1 >&2
  touch "$peer/installed"
fi
exec "$peer/bin/python" "$(dirname "$0")/onnx_encoder.py" --cache "$peer/models" "$@"
