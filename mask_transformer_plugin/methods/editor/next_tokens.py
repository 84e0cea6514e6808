"""Choosing each path's next tokens.

The whole vocabulary's logits cost nearly as much as the decoder's layers, and most steps only copy. So a
network may offer a shortlist first, and only a path that is in doubt there gets the rest.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ...nn.top_tokens import top_tokens

_SURE = 0.8  # the chance within the shortlist, after the costs, at which a copy needs no second look


class Shortlist(NamedTuple):
    """Logits that cost little."""

    common: Tensor  # [paths, tokens], of the vocabulary's first tokens
    of_tokens: Callable[[Tensor], Tensor]  # of any others: [paths, tokens] -> [paths, tokens]


class Logits(NamedTuple):
    """One step's, on demand."""

    of_paths: Callable[[Tensor], Tensor]  # [rows] -> a new tensor [rows, vocabulary]
    shortlist: Shortlist | None = None


class Choices(NamedTuple):
    """Each is [paths, count], best first."""

    scores: Tensor  # less the costs
    log_probabilities: Tensor
    tokens: Tensor


def next_tokens(logits: Logits, charged: Tensor, costs: Tensor, count: int) -> Choices:
    """charged and costs [paths, tokens]: the nats for writing each. All that a path can copy are there."""
    if not logits.shortlist:
        return _best(
            logits.of_paths(torch.arange(len(charged), device=charged.device)), charged, costs, count
        )
    found = _shortlisted(logits.shortlist, charged, costs, count)
    is_sure = (found.scores[:, 0] > math.log(_SURE)) & (found.tokens[:, :1] == charged).any(dim=1)
    if len(rows := (~is_sure).nonzero()[:, 0]):
        exact = _best(logits.of_paths(rows), charged[rows], costs[rows], count)
        for rough, own in zip(found, exact, strict=True):
            rough[rows] = own
    return found


def _shortlisted(shortlist: Shortlist, charged: Tensor, costs: Tensor, count: int) -> Choices:
    """Among the common tokens and the charged ones, of which each rare one gets a column behind those."""
    size = shortlist.common.size(1)
    is_rare = charged >= size
    logits = torch.cat([shortlist.common, shortlist.of_tokens(charged).where(is_rare, -math.inf)], dim=1)
    columns = torch.where(is_rare, size + torch.arange(charged.size(1), device=charged.device), charged)
    scores, chances, chosen = _best(logits, columns, costs, count)
    return Choices(
        scores, chances, chosen.where(chosen < size, charged.gather(1, (chosen - size).clamp(min=0)))
    )


def _best(logits: Tensor, charged: Tensor, costs: Tensor, count: int) -> Choices:
    """It overwrites `logits`. On a CPU, fresh memory of that size takes longer than the softmax."""
    logits = logits.float()
    chances = torch.log_softmax(logits, dim=1, out=logits if logits.is_cpu else None)
    scores, tokens = top_tokens(chances.scatter_add_(1, charged, -costs), count)
    paid = costs.unsqueeze(1).where(tokens.unsqueeze(2) == charged.unsqueeze(1), 0).sum(dim=2)
    return Choices(scores, scores + paid, tokens)
