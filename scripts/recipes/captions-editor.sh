# Three styles from unpaired text. CORPUS is the image captions, whose test split has only factual ones.
prepare=(--mask-share 0.15)
evaluation=(--from factual)
make_model() {
  mask-transformer train "$shared/prepared" --method editor --mined-pairs 1500 --out "$out/model"
}
