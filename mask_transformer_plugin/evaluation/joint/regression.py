"""Logistic regression, for the style probe and for the calibration."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy


def fit_logistic(
    features: np.ndarray, labels: np.ndarray, *, penalty: float, balanced: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """features [rows, dim], labels [rows] -> weights [dim, classes], biases [classes].

    `penalty` multiplies the squared weights of the standardised features, against the summed loss.
    """
    inputs, targets = torch.tensor(features, dtype=torch.float64), torch.tensor(labels, dtype=torch.long)
    centre, spread = inputs.mean(0), inputs.std(0, correction=0).clamp(min=1e-6)
    inputs = (inputs - centre) / spread
    counts = targets.bincount().double()  # [classes]
    weights = inputs.new_zeros(inputs.shape[1], len(counts), requires_grad=True)
    biases = inputs.new_zeros(len(counts), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights, biases], max_iter=300, line_search_fn="strong_wolfe")

    def objective() -> torch.Tensor:
        optimizer.zero_grad()
        loss = cross_entropy(inputs @ weights + biases, targets, weight=1 / counts if balanced else None)
        loss = loss + penalty * weights.square().sum() / len(targets)
        loss.backward()
        return loss.detach()

    optimizer.step(objective)
    unscaled = weights.detach() / spread[:, None]
    return unscaled.numpy(), (biases.detach() - centre @ unscaled).numpy()
