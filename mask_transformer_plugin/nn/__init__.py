"""What all networks share: batching, devices, weights, a small training loop and pretrained models."""
