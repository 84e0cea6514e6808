"""From a rewritten sentence to edits in the user's text. Nothing here imports torch."""
