#!/usr/bin/env bash
# Runs the step's script through cairn, or alone when there is no cairn or no token.
set -euo pipefail
step=(bash --noprofile --norc -eo pipefail -c "$STEP_SCRIPT")
cairn=$(command -v cairn || echo "$RUNNER_TEMP/cairn-bin/cairn")

if [[ -z ${CAIRN_TOKEN:-} ]]; then
  echo "::notice::This step is not reported to Cairn, because it has no token."
  exec "${step[@]}"
fi
if [[ ! -x $cairn ]]; then
  echo "::warning::This step is not reported to Cairn, because cairn could not be installed. The steps above say why."
  exec "${step[@]}"
fi

matrix=$(tr -d '\n"{}' <<< "${STEP_MATRIX:-null}" | tr -s ' ')
job="$GITHUB_JOB: ${STEP_NAME:-${STEP_SCRIPT%%$'\n'*}}"
if [[ $matrix != null && -n $matrix ]]; then
  job+=" (${matrix# })"
fi
exec "$cairn" run ${STEP_PROJECT:+--project "$STEP_PROJECT"} --job "$job" -- "${step[@]}"
