"""Blind studies: sheets for people or a model to rate outputs on, and the results of the filled sheets."""
