# ParaDetox's train files are parallel, line by line, and this recipe uses that pairing. It only detoxifies.
# A pair that loses many words has usually lost the opinion with the insult, so it is left out.
prepare=(--mask-share 0.1)
evaluation=(--to neutral)
make_model() {
  python "$root/preprocess/join_pairs.py" "$corpus" "$out/pairs.csv" --within 2
  mask-transformer train "$shared/prepared" --method editor --pairs "$out/pairs.csv" --mined-pairs 0 \
    --only-to neutral --out "$out/model"
}
