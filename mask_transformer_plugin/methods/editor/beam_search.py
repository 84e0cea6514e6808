"""A beam search that charges for copying the tokens that should change, and drops hopeless paths early.

Most of a rewrite is copied, and there one path is far ahead, so on average few paths are alive.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...nn.batching import attention_mask
from ...search.mask_filling import Hypothesis
from .network import EditorNetwork
from .next_tokens import next_tokens
from .scorer import Encoded

_HOPELESS = 5.0  # nats below a sentence's best path
_LENGTH_RATIO, _LENGTH_EXTRA = 1.5, 10  # an output ends at this multiple of its source's length, plus this


class Query(NamedTuple):
    source: Encoded
    target: int  # the style
    costs: Mapping[int, float]  # nats for writing each of these tokens


class _Path(NamedTuple):
    score: float  # less the costs
    log_probability: float
    tokens: list[int]
    owner: int
    parent: int  # its row in the step before


@torch.inference_mode()
def beam_search(
    network: EditorNetwork, queries: Sequence[Query], beam: int, copy_cost: float
) -> list[list[Hypothesis]]:
    """Each query's hypotheses, best first. Their scores are log-probabilities, without the costs.

    Writing one of the source's tokens costs `copy_cost` times the network's chance that it must change.
    """
    tokens, device = network.tokens, network.device
    states = pad_sequence([query.source.states for query in queries], batch_first=True)
    present = attention_mask([tokens.framed(query.source.tokens) for query in queries]).to(device)
    targets = torch.tensor([query.target for query in queries], device=device)
    charged, costs = _costs(network, queries, copy_cost)
    limits = [
        min(int(_LENGTH_RATIO * len(query.source.tokens)) + _LENGTH_EXTRA, tokens.longest)
        for query in queries
    ]

    paths = [_Path(0.0, 0.0, [], owner, owner) for owner in range(len(queries))]
    finished: list[list[_Path]] = [[] for _ in queries]
    previous = torch.tensor([tokens.decoder_opening] * len(queries), device=device)
    step = network.decoding(states, present, targets)
    while paths:
        owners, parents = torch.tensor(
            [(path.owner, path.parent) for path in paths], device=device
        ).T.contiguous()
        own_tokens, own_costs = charged[owners], costs[owners]
        if not paths[0].tokens:
            own_costs[own_tokens == tokens.end] = math.inf
        choices = next_tokens(step(previous, owners, parents), own_tokens, own_costs, beam)
        grown: dict[int, list[_Path]] = {}
        steps = zip(paths, *(each.tolist() for each in choices), strict=True)
        for row, (path, *options) in enumerate(steps):
            grown.setdefault(path.owner, []).extend(
                _Path(
                    path.score + value, path.log_probability + chance, [*path.tokens, token], path.owner, row
                )
                for value, chance, token in zip(*options, strict=True)
            )
        paths = [
            path
            for owner, own in grown.items()
            for path in _survivors(own, finished[owner], beam, tokens.end)
            if len(path.tokens) < limits[owner]
        ]
        previous = torch.tensor([path.tokens[-1:] for path in paths], device=device)
    return [[Hypothesis(path.tokens[:-1], path.log_probability) for path in own] for own in finished]


def _survivors(grown: list[_Path], finished: list[_Path], beam: int, end: int) -> list[_Path]:
    """One sentence's paths that go on. Those that end join `finished`, which stays sorted."""
    best = sorted((path for path in grown if path.score > -math.inf), key=lambda path: -path.score)[:beam]
    floor = max((path.score for path in (*best[:1], *finished[:1])), default=0) - _HOPELESS
    finished += [path for path in best if path.tokens[-1] == end and path.score > floor]
    finished[:] = sorted(finished, key=lambda path: -path.score)[:beam]
    if len(finished) == beam:  # scores only fall
        floor = max(floor, finished[-1].score)
    return [path for path in best if path.tokens[-1] != end and path.score > floor]


def _costs(network: EditorNetwork, queries: Sequence[Query], copy_cost: float) -> tuple[Tensor, Tensor]:
    """The tokens that can be copied or that cost something, and their costs, each [queries, tokens].

    A token that occurs twice costs what its cheaper place does.
    """
    rows = []
    for query in queries:
        own = {network.tokens.end: 0.0}
        chances = query.source.must_change(query.target).tolist()
        for token, chance in zip(query.source.tokens, chances, strict=False):
            own[token] = min(own.get(token, math.inf), copy_cost * chance)
        rows.append(own | dict(query.costs) | dict.fromkeys(network.tokens.never_written, math.inf))
    charged = pad_sequence([torch.tensor(list(own), dtype=torch.long) for own in rows], batch_first=True)
    costs = pad_sequence([torch.tensor(list(own.values())) for own in rows], batch_first=True)
    return charged.to(network.device), costs.to(network.device)
