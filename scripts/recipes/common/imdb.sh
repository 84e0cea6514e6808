# What the IMDb recipes share: Yelp's, with four epochs of 22,000 sentences and the paper's mask share.
source "$(dirname "${BASH_SOURCE[0]}")/yelp.sh"
warmup=(--max-update 1376)
# On valid, content and fluency fall quickly after 20 rounds, so the run ends there.
rounds+=(--mask-share 0.15 --rounds 20 --validate-after-updates 120 --valid-transfers 1000)
mask_shares=(0.07 0.09 0.11 0.13 0.15 0.17)
