"""Grouping sentences of like length, so that little work goes into padding."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np


def batches_by_length(
    lengths: Sequence[int], max_tokens: int, enough: int | None = None
) -> Iterator[list[int]]:
    """Yield lists of indices, each with at most `max_tokens` once padded, or else a single sentence.

    A batch that has `enough` tokens takes no longer sentence.
    """
    batch: list[int] = []
    longest = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        length = lengths[index] or 1
        has_enough = enough is not None and length > longest and len(batch) * longest >= enough
        if batch and (has_enough or (len(batch) + 1) * length > max_tokens):
            yield batch
            batch = []
        batch.append(index)
        longest = length
    if batch:
        yield batch


def pad_rows(rows: Sequence[Sequence[int]], padding: int) -> np.ndarray:
    """[rows, longest], padded on the right."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    padded = np.full((len(rows), lengths.max()), padding, np.int64)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = np.fromiter(chain.from_iterable(rows), np.int64)
    return padded
