"""Finding the words that carry a style (section 3.3 of the paper)."""
