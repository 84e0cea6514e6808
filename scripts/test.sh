#!/usr/bin/env bash
# Sets up and runs the tests. Arguments go to pytest.
# Cases on real corpora run when MASK_TRANSFORMER_CORPORA names their folder.
set -euo pipefail
if [[ -d ${MASK_TRANSFORMER_CORPORA:-} ]]; then
  MASK_TRANSFORMER_CORPORA=$(cd "$MASK_TRANSFORMER_CORPORA" && pwd)
fi
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scripts/setup.sh dev plot pretrained benchmark
OMP_NUM_THREADS=1 exec .venv/bin/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder "$@"
