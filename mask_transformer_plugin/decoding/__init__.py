"""Searching for outputs, and putting their edits back into the user's text."""
