# The ready model `sentiment`. CORPUS is Yelp.
source "$(dirname "${BASH_SOURCE[0]}")/yelp-editor-pairs.sh"
