"""Meaning as n-gram overlap with the source, which needs no training."""

import math
from collections.abc import Sequence
from functools import lru_cache

from .protocols import Keys, Text

_ORDERS = 4  # as in BLEU
_SMOOTHING = 0.01  # keeps one order without a match from making the mean 0


class NgramOverlap:
    """A `MeaningScorer`. An n-gram that is written twice is shared once."""

    def compare(self, sources: Sequence[Text], outputs: Sequence[Text]) -> list[float]:
        scores = []
        for source, output in zip(sources, outputs, strict=True):
            pairs = zip(_ngrams(source.keys), _ngrams(output.keys), strict=True)
            shared = [len(before & after) for before, after in pairs]
            scores.append(mean_f1(shared, len(source.keys), len(output.keys)))
        return scores


def mean_f1(shared: list[int], first_words: int, second_words: int) -> float:
    """The smoothed geometric mean of F1 over the orders, from two sentences' shared n-grams of each."""
    scores = [
        2 * count / (max(0, first_words - extra) + max(0, second_words - extra) or 1) + _SMOOTHING
        for extra, count in enumerate(shared)
    ]
    return math.prod(scores) ** (1 / len(scores))


@lru_cache(maxsize=16)  # a source is compared with several candidates in a row
def _ngrams(keys: Keys) -> list[set[Keys]]:
    shifted = [keys[start:] for start in range(_ORDERS)]
    return [set(zip(*shifted[:order], strict=False)) for order in range(1, _ORDERS + 1)]
