"""The training loop of the small networks that stand beside the generator."""

import logging
import math
import random
import time
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from .batching import shuffled_batches
from .progress import with_progress

logger = logging.getLogger(__name__)

_BATCH_SIZE = 128
_LEAST_UPDATES = 400  # a small corpus gets more epochs, and a lack of time leaves these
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
    seconds: float = math.inf,
) -> None:
    """`loss_of` takes the indices of a batch of sentences of like `lengths`, and gives their summed loss.

    If the epochs would take more than `seconds`, the clock sets the learning rate's decay and the end.
    """
    updates = epochs * math.ceil(len(lengths) / _BATCH_SIZE)
    optimizer = torch.optim.Adam(network.parameters(), lr=rate, fused=True)
    rng, started = random.Random(seed), time.monotonic()
    batches = (batch for _ in range(epochs) for batch in shuffled_batches(lengths, _BATCH_SIZE, rng))
    for done, batch in enumerate(with_progress(batches, f"training the {name}", updates)):
        progress = max(done / updates, min((time.monotonic() - started) / seconds, done / _LEAST_UPDATES))
        if progress >= 1:
            logger.info("--minutes left time for %d of the %s's %d updates", done, name, updates)
            break
        optimizer.param_groups[0]["lr"] = rate * min(1, 2 * (1 - progress))
        optimizer.zero_grad()
        (loss_of(batch) / len(batch)).backward()
        optimizer.step()
