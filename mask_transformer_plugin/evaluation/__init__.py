"""Scoring any system's outputs. Only the optional Hugging Face classifier imports torch."""
