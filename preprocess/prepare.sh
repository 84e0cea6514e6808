#!/usr/bin/env bash
# Turns a corpus into binarized D_mask for fairseq-train.
# Usage: preprocess/prepare.sh CORPUS --out PREPARED [options of `mask-transformer prepare`]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/scripts/setup.sh"
exec "$root/.venv/bin/mask-transformer" prepare "$@"
