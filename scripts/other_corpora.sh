#!/usr/bin/env bash
# The runs of docs/other-corpora.md, through the command alone, each scored beside the copy baseline.
# Usage: scripts/other_corpora.sh captions|paradetox|reviews|phones DATA OUT
#   DATA holds the folders captions, paradetox and yelp, and raw/{imdb_reviews.tsv,amazon_cells_labelled.txt}
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
[[ $# == 3 ]] || { sed -n 's/^# //; 3,4p' "$0" >&2; exit 2; }
run=$1 data=$2 model=$3/$1 out=$3/$1-outputs
ours=$out/ours
external=(--classifier distilbert/distilbert-base-uncased-finetuned-sst-2-english)
"$root/scripts/setup.sh" pretrained
PATH=$root/.venv/bin:$PATH

transfer() { # SPLIT FROM TO SUFFIX
  mask-transformer transfer --model "$model" --from "$2" --to "$3" "$corpus/$1.$2.txt" \
    --out "$ours/$1.$2$4.txt" --overwrite
}
score() { # SPLIT OPTION...
  mask-transformer baseline copy --data "$corpus" --split "$1" --out "$out/$1/copy" --overwrite
  mask-transformer evaluate --data "$corpus" --split "$@" --no-joint --markdown "$out/$1/copy" "ours=$ours"
}

case $run in
captions)
  corpus=$data/captions
  mask-transformer train "$corpus" --out "$model"
  for from in factual humorous romantic; do
    for to in factual humorous romantic; do
      [[ $from == "$to" ]] || transfer valid $from $to .to-$to
    done
  done
  for to in humorous romantic; do transfer test factual $to .to-$to; done
  score valid
  score test
  ;;
paradetox)
  corpus=$data/paradetox
  mask-transformer train "$corpus" --out "$model"
  transfer test toxic neutral ""
  score test --from toxic
  ;;
reviews)
  corpus=$data/raw/imdb_reviews.tsv ours=$model # evaluate runs the model on the rows that train held out
  mask-transformer train "$corpus" --out "$model" --updates 1000
  score valid "${external[@]}"
  ;;
phones)
  corpus=$out/corpus model=${MODEL:-yelp} # the judges are Yelp's, and so the external classifier counts
  mkdir -p "$corpus"
  cp -f "$data"/yelp/train.{neg,pos}.txt "$corpus"
  sed -n 's/\t0\r\?$//p' "$data/raw/amazon_cells_labelled.txt" >"$corpus/test.neg.txt"
  sed -n 's/\t1\r\?$//p' "$data/raw/amazon_cells_labelled.txt" >"$corpus/test.pos.txt"
  transfer test neg pos ""
  transfer test pos neg ""
  score test "${external[@]}"
  ;;
*)
  echo "error: unknown run $run; the runs are captions, paradetox, reviews and phones" >&2
  exit 2
  ;;
esac
