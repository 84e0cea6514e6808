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
from ...nn.top_tokens import top_tokens
from ...search.mask_filling import Hypothesis
from .network import Editor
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
    network: Editor, queries: Sequence[Query], beam: int, copy_cost: float
) -> list[list[Hypothesis]]:
    """Each query's hypotheses, best first. Their scores are log-probabilities, without the costs.

    Writing one of the source's tokens costs `copy_cost` times the network's chance that it must change.
    """
    tokens, device = network.tokens, network.device
    states = pad_sequence([query.source.states for query in queries], batch_first=True)
    present = attention_mask([tokens.framed(query.source.tokens) for query in queries]).to(device)
    targets = torch.tensor([query.target for query in queries], device=device)
    costs = _costs(network, queries, copy_cost)  # [queries, vocabulary]
    limits = [
        min(int(_LENGTH_RATIO * len(query.source.tokens)) + _LENGTH_EXTRA, tokens.longest)
        for query in queries
    ]

    paths = [_Path(0.0, 0.0, [], owner, owner) for owner in range(len(queries))]
    finished: list[list[_Path]] = [[] for _ in queries]
    previous, cache = torch.tensor([tokens.decoder_opening] * len(queries), device=device), None
    while paths:
        owners = torch.tensor([path.owner for path in paths], device=device)
        logits, cache = network(previous, states[owners], present[owners], targets[owners], cache)
        chances = logits[:, -1, : tokens.size].float().log_softmax(dim=-1)
        scores = chances - costs[owners]
        if not paths[0].tokens:
            scores[:, tokens.end] = -math.inf
        values, chosen = top_tokens(scores, beam)
        grown: dict[int, list[_Path]] = {}
        steps = zip(paths, values.tolist(), chances.gather(1, chosen).tolist(), chosen.tolist(), strict=True)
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
        if paths:
            cache.reorder_cache(torch.tensor([path.parent for path in paths], device=device))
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


def _costs(network: Editor, queries: Sequence[Query], copy_cost: float) -> Tensor:
    """A token that occurs twice costs what its cheaper place does."""
    tokens = network.tokens
    costs = torch.zeros(len(queries), tokens.size)
    for row, query in enumerate(queries):
        own: dict[int, float] = {}
        chances = query.source.must_change(query.target).tolist()
        for token, chance in zip(query.source.tokens, chances, strict=False):
            own[token] = min(own.get(token, math.inf), copy_cost * chance)
        own |= query.costs
        costs[row, list(own)] = torch.tensor(list(own.values()))
    costs[:, tokens.never_written] = math.inf
    return costs.to(network.device)
