# The default sizes, reconstruction alone for about half an epoch, and guided decoding: a model in minutes.
prepare=(--mask-share 0.1)
model=(--arch mask_transformer_small)
warmup=(--batch-size 128 --max-update 1100 --lr 0.004 --warmup-updates 100 --generator-lr 0.00005 --word-dropout 0
  --mask-widening 0.4 --empty-masks 0.2 --save-interval-updates 0)
rounds=()
checkpoint=checkpoint_last.pt
decode=(--decoding guided --max-tokens 4096)
