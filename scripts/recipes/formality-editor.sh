# German formality, from 377 unpaired texts of each style. T5's vocabulary has German, and BART has learnt none.
prepare=(--mask-share 0.1)
evaluation=(--no-joint)
make_model() {
  mask-transformer train "$shared/prepared" --method editor --backbone google/flan-t5-small --out "$out/model"
}
