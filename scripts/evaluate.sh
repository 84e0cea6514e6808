#!/usr/bin/env bash
# Score outputs, from any directory: evaluate.sh --data CORPUS [OPTION]... OUTPUTS...
# OUTPUTS is a folder, fairseq-generate's output as it is, or - for that output on standard input.
set -euo pipefail
root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"

# Standard input and output belong to the scores.
"$root/scripts/setup.sh" </dev/null >&2
exec "$root/.venv/bin/mask-transformer" evaluate "$@"
