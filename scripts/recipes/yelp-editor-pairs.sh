# Model-written pairs teach the rewriting. The unpaired train split teaches the scorers.
prepare=(--mask-share 0.1)
make_model() {
  mask-transformer train "$shared/prepared" --method editor --mined-pairs 0 --out "$out/model" \
    --pairs "$root/data/synthetic-sentiment-pairs.csv" --pairs "$root/data/synthetic-no-sentiment.csv"
}
