source "$(dirname "${BASH_SOURCE[0]}")/common/yelp.sh"
rounds+=(--discriminator multiclass)
