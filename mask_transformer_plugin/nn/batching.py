"""Grouping sentences of like length, so that little work goes into padding."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from ..text.subwords import PAD

Item = TypeVar("Item")
Answer = TypeVar("Answer")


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


def map_by_length(
    function: Callable[[list[Item]], Iterable[Answer]],
    items: Sequence[Any],
    max_tokens: int,
    *,
    lengths: Sequence[int] | None = None,
    enough: int | None = None,
) -> list[Answer]:
    """Apply `function` to batches of `items`, and return its answer for each in the items' own order."""
    answers: dict[int, Answer] = {}
    for batch in batches_by_length(list(map(len, items)) if lengths is None else lengths, max_tokens, enough):
        answers.update(zip(batch, function([items[index] for index in batch]), strict=True))
    return [answers[index] for index in range(len(items))]


def shuffled_batches(lengths: Sequence[int], size: int, rng: random.Random) -> list[list[int]]:
    """For one epoch of training: batches of `size` indices of like length, in a random order."""
    order = sorted(range(len(lengths)), key=lambda index: (lengths[index], rng.random()))
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    rng.shuffle(batches)
    return batches


def pad_tokens(rows: Sequence[Sequence[int]], padding: int = PAD) -> Tensor:
    """[rows, longest], padded on the right."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    padded = np.full((len(rows), lengths.max()), padding, np.int64)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = np.fromiter(chain.from_iterable(rows), np.int64)
    return torch.from_numpy(padded)


def attention_mask(rows: Sequence[Sequence[int]]) -> Tensor:
    """[rows, longest]: 1 at a token, and 0 at padding."""
    return pad_tokens([[1] * len(row) for row in rows], 0)


class PaddedBatch(NamedTuple):
    indices: list[int]  # the places of its rows in the input
    tokens: Tensor  # [rows, longest], padded on the right
    present: Tensor  # [rows, longest], 0 at padding and 1 elsewhere


def padded_batches(
    rows: Sequence[Sequence[int]], *, max_tokens: int, padding: int, device: torch.device
) -> Iterator[PaddedBatch]:
    """`batches_by_length` of token ids, as a pretrained model takes them."""
    for indices in batches_by_length(list(map(len, rows)), max_tokens):
        own = [rows[index] for index in indices]
        yield PaddedBatch(indices, pad_tokens(own, padding).to(device), attention_mask(own).to(device))
