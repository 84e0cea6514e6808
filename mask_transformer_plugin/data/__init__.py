"""The prepared folder (D_mask): writing it, reading it, and making batches from it."""
