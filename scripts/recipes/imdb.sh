# What the IMDb recipes share: Yelp's, with a warm-up of four epochs of 22,000 sentences.
source "$(dirname "${BASH_SOURCE[0]}")/yelp.sh"
warmup=(--max-update 1376)
