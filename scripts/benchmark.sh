#!/usr/bin/env bash
# Runs this project and its rivals side by side on Yelp, and writes the tables of docs/speed.md.
# Usage: scripts/benchmark.sh CORPUS OUT [PART...]    (parts: models, training, recipe, decoding, scale, stream)
# It measures the parts named, or all that OUT has no results for. Leave the machine idle meanwhile.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/scripts/setup.sh" benchmark
PATH=$root/.venv/bin:$PATH
CUDA_VISIBLE_DEVICES= exec python "$root/scripts/benchmark/main.py" "$@"
