# A small generator that only reconstructs, a larger ranker, and guided decoding. The model is under 20 MB.
prepare=(--masker fusion --vocab-size 8000 --classifier-dim 128 --ranker-dim 384 --ranker-epochs 3)
model=(--arch mask_transformer_small --embed-dim 192 --decoder-layers 2)
warmup=(--warmup-updates 0 --batch-size 128 --max-epoch 2 --lr 0.002 --generator-lr 0.00005 --word-dropout 0 --mask-share 0.1
  --mask-widening 0.4 --empty-masks 0.2 --save-interval-updates 0)
rounds=() # the discriminator narrows the vocabulary, and ranking does its work
checkpoint=checkpoint_last.pt
packing=(--half)
decode=(--decoding guided --beam 10 --max-tokens 4096)
