source "$(dirname "${BASH_SOURCE[0]}")/common/yelp.sh"
rounds+=(--discriminator conditional)
valid_accuracy=93.8 # the paper's 91.8, and the 2 points by which 1,000 test sentences can differ by chance
