"""Users' files in; sentences, words and subwords out. Nothing here imports torch."""
