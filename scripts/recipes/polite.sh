# The ready model `polite`. CORPUS is ParaDetox, whose styles get the model's names.
# It is paradetox-editor, which then has two epochs of synthetic messages, each with another sixth of its own pairs.
renamed=$(mktemp -d)
trap 'rm -rf "$renamed"' EXIT
for file in "$corpus"/{train,valid,test}.*.txt; do
  cp "$file" "$renamed/$(basename "$file" | sed 's/toxic/rude/; s/neutral/polite/')"
done
corpus=$renamed prepare=(--mask-share 0.1) evaluation=(--to polite)
make_model() {
  local train=(mask-transformer train "$shared/prepared" --method editor --mined-pairs 0 --only-to polite)
  python "$root/preprocess/join_pairs.py" "$corpus" "$out/pairs.csv" --within 2
  "${train[@]}" --pairs "$out/pairs.csv" --out "$out/first"
  local synthetic=(--pairs "$root/data/synthetic-polite-pairs.csv" --pairs "$root/data/synthetic-harmless.csv")
  awk 'NR % 6 == 1' "$out/pairs.csv" >"$out/some-pairs.csv"
  awk 'NR == 1 || NR % 6 == 4' "$out/pairs.csv" >"$out/other-pairs.csv"
  "${train[@]}" --pairs "$out/some-pairs.csv" "${synthetic[@]}" --init "$out/first" --out "$out/second"
  "${train[@]}" --pairs "$out/other-pairs.csv" "${synthetic[@]}" --init "$out/second" --seed 2 --out "$out/model"
}
