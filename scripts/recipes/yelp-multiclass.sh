source "$(dirname "${BASH_SOURCE[0]}")/common/yelp.sh"
rounds+=(--discriminator multiclass)
valid_accuracy=90.3 # the paper's 88.3, and the 2 points by which 1,000 test sentences can differ by chance
