# What the IMDb recipes share: Yelp's, with four epochs of 22,000 sentences and the paper's mask share.
source "$(dirname "${BASH_SOURCE[0]}")/yelp.sh"
warmup=(--max-update 1376)
rounds+=(--mask-share 0.15 --rounds 40 --valid-transfers 1000)
