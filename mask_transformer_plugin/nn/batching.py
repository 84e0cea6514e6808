"""Batches of token ids of like length, so that little work goes into padding."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..text.batching import batches_by_length, pad_rows


class Batch(NamedTuple):
    indices: list[int]  # the places of its rows in the input
    tokens: Tensor  # [rows, longest], padded on the right
    present: Tensor  # [rows, longest], 0 at padding and 1 elsewhere


def padded_batches(
    rows: Sequence[Sequence[int]], *, max_tokens: int, padding: int, device: torch.device
) -> Iterator[Batch]:
    """Each batch has at most `max_tokens` once padded, or else a single row."""
    for indices in batches_by_length([len(row) for row in rows], max_tokens):
        tokens = torch.from_numpy(pad_rows([rows[index] for index in indices], padding))
        lengths = torch.tensor([len(rows[index]) for index in indices])
        present = torch.arange(tokens.shape[1]) < lengths[:, None]
        yield Batch(indices, tokens.to(device), present.long().to(device))
