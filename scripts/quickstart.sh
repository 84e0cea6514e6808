#!/usr/bin/env bash
# Sets up and shows a ready model. Then trains a small one on a synthetic corpus, and shows that.
# Usage: scripts/quickstart.sh [FOLDER]    (default: runs/quickstart in this checkout)
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
out=${1:-$root/runs/quickstart}
"$root/scripts/setup.sh" pretrained
PATH=$root/.venv/bin:$PATH

show() { # MODEL FROM TO, with sentences on standard input
  mask-transformer transfer --model "$1" --from "$2" --to "$3" --json |
    python -c 'import json, sys
for line in sys.stdin:
    print("\n  in:      {source}\n  masked:  {masked}\n  out:     {text}\n  quality: {quality:.2f}".format(**json.loads(line)))'
}

examples() {
  printf '%s\n' "The soup was cold and the waiter was rude." "We won't be coming back to this hotel." \
    "Terrible coffee, and the tables were dirty."
}

ready=sentiment
echo "The ready model sentiment, from negative to positive. Its first use downloads BART-base (560 MB)."
if ! examples | show $ready neg pos; then
  ready=yelp
  printf '\nThat failed, most likely for want of a network. This is the smaller model yelp, which needs none:\n'
  examples | show $ready neg pos
fi

printf '\nNow training a model from scratch, on a synthetic corpus (a few minutes):\n\n'
python "$root/preprocess/make_synthetic_corpus.py" "$out/corpus"
# A number of updates, not --minutes, so that a slow or busy machine gets as good a model.
mask-transformer train "$out/corpus" --out "$out/synthetic-model" --updates 600
for pair in "negative positive" "positive negative"; do
  read -r from to <<<"$pair"
  printf '\nThe new model, from %s to %s, on synthetic test sentences:\n' "$from" "$to"
  head -n 3 "$out/corpus/test.$from.txt" | show "$out/synthetic-model" "$from" "$to"
done

printf '\nTry your own:\n  echo "The room was noisy." | %q transfer --model %s --to pos\n' \
  "$root/.venv/bin/mask-transformer" $ready
