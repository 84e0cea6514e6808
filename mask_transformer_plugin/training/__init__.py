"""The `train` run and its stages."""
