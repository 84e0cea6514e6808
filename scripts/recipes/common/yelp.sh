# What the Yelp recipes share. Those that differ only in `rounds` can share a warm-up.
prepare=(--masker fusion --vocab-size 8000 --classifier-dim 128)
model=(--arch mask_transformer)
warmup=(--max-update 3600 --save-interval-updates 600)
rounds=(--mask-share 0.1 --discriminator-warmup-updates 80 --discriminator-steps 1 --generator-steps 1 --rounds 60
  --save-interval-updates 30 --validate-after-updates 81 --valid-transfers 2000)
decode=(--decoding plain --beam 1 --max-tokens 4096 --max-len-a 2 --max-len-b 10)
mask_shares=(0.08 0.1 0.12 0.14 0.16 0.18 0.2)
