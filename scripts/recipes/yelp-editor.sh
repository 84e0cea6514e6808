# From the unpaired train split alone: a masked teacher, the pairs that it makes, and an editor.
prepare=(--mask-share 0.1)
make_model() {
  mask-transformer train "$shared/prepared" --method editor --out "$out/model"
}
