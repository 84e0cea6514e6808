"""Corpora: their layouts, labels and documents, the published ones and the synthetic one."""
