# A short run of the small model, to compare maskers on valid: MASKER=attention SPLIT=valid reproduce.sh ...
source "$(dirname "${BASH_SOURCE[0]}")/common/yelp.sh"
prepare=(--masker "${MASKER:-fusion}")
model=(--arch mask_transformer_small)
warmup=(--max-update 700 --save-interval-updates 700)
rounds=(--discriminator-warmup-updates 50 --rounds 20 --save-interval-updates 90)
