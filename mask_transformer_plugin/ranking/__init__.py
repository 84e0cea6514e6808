"""Judging whole sentences: how fluent each is in a style, and how likely to be in it."""
