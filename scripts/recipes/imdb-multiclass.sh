source "$(dirname "${BASH_SOURCE[0]}")/common/imdb.sh"
rounds+=(--discriminator multiclass)
valid_accuracy=83.9 # DIRR's, so that self-BLEU can be compared
