# Model-written pairs teach the rewriting. The unpaired train split teaches the scorers.
prepare=(--mask-share 0.1)
make_model() {
  mask-transformer train "$shared/prepared" --method editor --pairs "$root/data/synthetic-sentiment-pairs.csv" \
    --mined-pairs 0 --out "$out/model"
}
