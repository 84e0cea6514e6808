#!/usr/bin/env bash
# Runs this project and its rivals side by side on Yelp, prints tables, and leaves OUT/results.json.
# Usage: scripts/benchmark.sh CORPUS OUT [PART...]
#   The parts are editor, editor-memory, models, training, recipe, decoding, scale and stream.
# It measures the parts named, or all that OUT has no results for. Leave the machine idle meanwhile.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/scripts/setup.sh" benchmark pretrained
PATH=$root/.venv/bin:$PATH
CUDA_VISIBLE_DEVICES= exec python "$root/scripts/benchmark/main.py" "$@"
