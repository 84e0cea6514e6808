"""The training loop of the small networks that stand beside the generator."""

import math
import random
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from tqdm import tqdm

from .batching import shuffled_batches

_BATCH_SIZE = 128
_LEAST_UPDATES = 400  # a small corpus gets more epochs
_MOST_EPOCHS = 20


def epochs_for(sentences: int) -> int:
    return min(_MOST_EPOCHS, math.ceil(_LEAST_UPDATES / math.ceil(sentences / _BATCH_SIZE)))


def fit(
    network: nn.Module,
    loss_of: Callable[[list[int]], Tensor],
    lengths: Sequence[int],
    *,
    name: str,
    rate: float,
    epochs: int,
    seed: int,
) -> None:
    """`loss_of` takes the indices of a batch of sentences of like `lengths`, and gives their summed loss."""
    updates = epochs * math.ceil(len(lengths) / _BATCH_SIZE)
    optimizer = torch.optim.Adam(network.parameters(), lr=rate, fused=True)
    decay = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda update: min(1, 2 * (1 - update / updates)))
    rng = random.Random(seed)
    batches = (batch for _ in range(epochs) for batch in shuffled_batches(lengths, _BATCH_SIZE, rng))
    for batch in tqdm(batches, f"training the {name}", updates, mininterval=2, leave=False):
        optimizer.zero_grad()
        (loss_of(batch) / len(batch)).backward()
        optimizer.step()
        decay.step()
