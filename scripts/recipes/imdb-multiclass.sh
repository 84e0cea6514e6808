source "$(dirname "${BASH_SOURCE[0]}")/imdb.sh"
rounds+=(--discriminator multiclass)
