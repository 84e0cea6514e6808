#!/usr/bin/env bash
# From a raw corpus to OUT/model and its scores. Run it again to resume.
# Usage: scripts/reproduce.sh RECIPE CORPUS OUT
#   RECIPE       a name in scripts/recipes, or a file like those
#   WARMUP=DIR   keep the prepared folder and the warm-up there, for recipes to share (default: OUT)
#   SEED=N       of the adversarial rounds (default: 1); runs with several seeds can share a WARMUP
#   SPLIT=valid  score the valid split in place of test, to compare settings
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
fail() {
  echo "error: $*" >&2
  exit 2
}

[[ $# == 3 ]] || fail "usage: reproduce.sh RECIPE CORPUS OUT"
recipe=$root/scripts/recipes/$1.sh corpus=$2 out=$3 shared=${WARMUP:-$3} split=${SPLIT:-test}
[[ -f $recipe ]] || recipe=$1
[[ -f $recipe ]] || fail "unknown recipe $1; the recipes are" $(basename -s .sh "$root"/scripts/recipes/*.sh)
compgen -G "$corpus/$split.*.txt" >/dev/null || fail "$corpus is not a corpus with a $split split"
checkpoint=checkpoint_best.pt masking=() packing=() evaluation=()
valid_accuracy= mask_shares=() # to decode with the first of these shares that reaches this ACC on valid
# A recipe sets the array prepare, and may change those above. For the stock fairseq commands it also sets model,
# warmup, rounds (empty for none) and decode. Or else it defines make_model, which writes $out/model.
source "$recipe"
[[ ${SEED:-1} == 1 || ! ${rounds[*]:-} ]] || rounds+=(--seed "$SEED")
is_stock=$(declare -F make_model >/dev/null || echo yes)

# A folder remembers its settings, so that a resumed run cannot mix two recipes.
shared_settings="${prepare[*]} | ${model[*]:-} | ${warmup[*]:-}"
own_settings="${rounds[*]:-} | $checkpoint ${masking[*]:-}${valid_accuracy:+$valid_accuracy ${mask_shares[*]}} | ${decode[*]:-$(declare -f make_model | cksum)} | $(cat "$corpus"/{train,valid}.*.txt 2>/dev/null | cksum || true)"
check() {
  [[ ! -f $1/$2 || $(<"$1/$2") == "$3" ]] || fail "$1 holds a run with other settings; choose another folder"
  [[ -z $(ls -A "$1" 2>/dev/null) || -f $1/warmup.settings || -f $1/rounds.settings ]] ||
    fail "$1 holds something else; choose a new or empty folder"
}
check "$shared" warmup.settings "$shared_settings"
check "$out" rounds.settings "$shared_settings | $own_settings"
[[ ! -d $out/rounds || -f $shared/warmup.done ]] || fail "$out began from a warm-up elsewhere; name it in WARMUP"
if [[ $is_stock ]]; then "$root/scripts/setup.sh"; else "$root/scripts/setup.sh" pretrained; fi
PATH=$root/.venv/bin:$PATH
mkdir -p "$shared" "$out"
echo "$shared_settings" >"$shared/warmup.settings"
echo "$shared_settings | $own_settings" >"$out/rounds.settings"

plugin=("$shared/prepared" --user-dir "$root/mask_transformer_plugin" --task masked_style_transfer)
train() { # FOLDER OPTION...: the whole log goes to FOLDER.log, and the plugin's own lines to the terminal
  [[ -f $1.done ]] && return
  fairseq-train "${plugin[@]}" "${model[@]}" --save-dir "$1" --log-format simple "${@:2}" | tee -a "$1.log" |
    { grep --line-buffered -F '| mask_transformer_plugin.' >&2 || true; }
  touch "$1.done"
}

mask-transformer prepare "$corpus" --out "$shared/prepared" "${prepare[@]}" >&2
if [[ ! $is_stock ]]; then
  [[ -f $out/$split.done || -f $out/model/model.json && ! -d $out/model.work ]] || make_model
  scoring=(--data "$corpus" --split "$split" ${evaluation[@]+"${evaluation[@]}"})
  if [[ ! -f $out/$split.done ]]; then
    mask-transformer evaluate "${scoring[@]}" --save-outputs "$out/outputs" --overwrite --json \
      "$(basename "$1" .sh)=$out/model" >"$out/scores-$split.json"
    touch "$out/$split.done"
  fi
  # joint is slow, and is in the JSON already.
  mask-transformer evaluate "${scoring[@]}" --no-joint "$(basename "$1" .sh)=$out/outputs"
  exit
fi

train "$shared/warmup" "${warmup[@]}"
trained=$shared/warmup
if [[ ${rounds[*]:-} ]]; then
  train "$out/rounds" --criterion style_discriminator --init-generator "$trained/checkpoint_last.pt" "${rounds[@]}"
  trained=$out/rounds
fi
if [[ $valid_accuracy ]]; then
  for share in "${mask_shares[@]}"; do
    scores=$out/scores-valid-$share.json masking=(--mask-share "$share")
    if [[ ! -f $scores ]]; then
      fairseq-generate "${plugin[@]}" --path "$trained/$checkpoint" --gen-subset valid "${decode[@]}" "${masking[@]}" |
        mask-transformer evaluate --data "$corpus" --split valid --json --no-joint - >"$scores.partial"
      mv "$scores.partial" "$scores"
    fi
    python -c 'import json, sys; sys.exit(json.load(sys.stdin)["acc"] < float(sys.argv[1]))' \
      "$valid_accuracy" <"$scores" && break
  done
  echo "decoding with ${masking[*]}" >&2
fi
[[ -d $out/model ]] || mask-transformer export "$shared/prepared" "$trained/$checkpoint" --out "$out/model" \
  ${masking[@]+"${masking[@]}"} ${packing[@]+"${packing[@]}"}

if [[ ! -f $out/$split.done ]]; then
  fairseq-generate "${plugin[@]}" --path "$trained/$checkpoint" --gen-subset "$split" "${decode[@]}" \
    ${masking[@]+"${masking[@]}"} >"$out/generate-$split.txt"
  mask-transformer evaluate --data "$corpus" --split "$split" --save-outputs "$out/outputs" --overwrite --json \
    --no-joint "$(basename "$1" .sh)=$out/generate-$split.txt" >"$out/scores-$split.json"
  touch "$out/$split.done"
fi
mask-transformer evaluate --data "$corpus" --split "$split" --no-joint "$(basename "$1" .sh)=$out/outputs"
