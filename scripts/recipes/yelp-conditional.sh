source "$(dirname "${BASH_SOURCE[0]}")/common/yelp.sh"
rounds+=(--discriminator conditional)
# The paper's conditional row gives up some content for accuracy. On valid, these two choices do the same.
checkpoint=checkpoint_last.pt
masking=(--mask-share 0.13)
