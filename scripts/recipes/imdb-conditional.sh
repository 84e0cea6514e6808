source "$(dirname "${BASH_SOURCE[0]}")/common/imdb.sh"
rounds+=(--discriminator conditional)
