"""The generator and the discriminators (sections 3.4 and 3.5 of the paper)."""
