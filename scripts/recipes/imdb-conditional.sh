source "$(dirname "${BASH_SOURCE[0]}")/common/imdb.sh"
rounds+=(--discriminator conditional)
valid_accuracy=79.5 # the conditional Style Transformer's, so that self-BLEU can be compared
