source "$(dirname "${BASH_SOURCE[0]}")/common/yelp.sh"
rounds+=(--discriminator conditional)
valid_accuracy=93.8 # the paper's 91.8, and the 2 points by which 1,000 test sentences can differ by chance
# This discriminator teaches more slowly. On valid, the best transfer_score comes before any share reaches that ACC.
checkpoint=checkpoint_last.pt mask_shares=(0.12 0.14 0.16 0.18 0.2)
