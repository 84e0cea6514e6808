"""What the networks share: batching, and the loader of pretrained models."""
