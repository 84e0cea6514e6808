# Mask and Infill's own fusion, BERT-base, and soft sampling. Phrases of four words would hide half of
# many a sentence, so the share is capped.
prepare=(--masker fusion-product --max-mask-share 0.22 --vocab-size 8000 --classifier-dim 128)
model=(--arch mask_infill --encoder google-bert/bert-base-uncased)
warmup=(--max-update 700 --save-interval-updates 350)
rounds=(--rounds 200 --eta 8 --tau 1 --overuse-weight 1 --save-interval-updates 200)
checkpoint=checkpoint_last.pt
decode=(--decoding plain --beam 1 --max-tokens 4096)
