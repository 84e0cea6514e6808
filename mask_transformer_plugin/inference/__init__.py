"""Model folders, and the pipeline from texts to edits. Nothing here imports training."""
