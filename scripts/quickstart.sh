#!/usr/bin/env bash
# Sets up, trains a small model on a synthetic corpus, and transfers sentences that it did not train on.
# Usage: scripts/quickstart.sh [FOLDER]    (default: runs/quickstart in this checkout)
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
out=${1:-$root/runs/quickstart}
"$root/scripts/setup.sh"
PATH=$root/.venv/bin:$PATH

python "$root/preprocess/make_synthetic_corpus.py" "$out/corpus"
if [[ ! -f $out/model/model.json ]]; then
  mask-transformer train "$out/corpus" --out "$out/model" --minutes 3
fi

show() {
  printf '\n%s to %s, on synthetic test sentences:\n' "$1" "$2"
  head -n 5 "$out/corpus/test.$1.txt" |
    mask-transformer transfer --model "$out/model" --from "$1" --to "$2" --json |
    python -c 'import json, sys
for line in sys.stdin:
    print("\n  in:     {source}\n  masked: {masked}\n  out:    {text}".format(**json.loads(line)))'
}
show negative positive
show positive negative

printf '\nTry your own (this model knows only the few hundred words of its corpus):\n'
printf '  echo "The soup was bland." | %q transfer --model %q --to positive\n' \
  "$root/.venv/bin/mask-transformer" "$out/model"
