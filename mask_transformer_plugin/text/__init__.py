"""Words, sentences and markup with offsets; the corpus's form; subwords. Nothing here imports torch."""
