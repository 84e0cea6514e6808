source "$(dirname "${BASH_SOURCE[0]}")/yelp.sh"
rounds+=(--discriminator conditional)
