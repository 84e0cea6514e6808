"""Scoring a sentence's candidates by style, fluency and closeness to the source."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..ranking.ranker import Ranker, Verdict
from .hypothesis import Request

_LONGEST_PHRASE = 4
_NOISE = 0.5  # nats by which a word may lean to the source style without counting as left over


@dataclass(frozen=True)
class Weights:
    """Chosen on Yelp's valid split. The unit is a nat of the language model."""

    style: float = 4.0  # for each unit of the style's margin, at the default strength
    leftover_in_context: float = 0.8  # taken from that margin, for words that the language model finds so
    leftover_words: float = 1.0  # and for words that are commoner in the source style
    variety: float = 0.9  # the part of a word's rarity that is forgiven
    overlap: float = 58.0  # for keeping all of the source's phrases
    subject: float = 0.4  # for the rarity of each lost or new word that carries no style
    likeness: float = 8.0  # for a new word's likeness to one that it replaces


class Score(NamedTuple):
    total: float
    has_changed: bool  # whether the style's margin is as wide as the strength asks


class Chooser:
    def __init__(self, ranker: Ranker, strength: float, weights: Weights) -> None:
        self._ranker, self._weights = ranker, weights
        self._wanted_margin = 12 * strength - 3
        self._style_weight = weights.style * 2 ** (2 * strength - 1)

    def score(self, request: Request, keys: tuple[str, ...], verdict: Verdict) -> Score:
        weights, source, target = self._weights, request.sentence.style, request.target
        rates = np.array([self._ranker.log_rates(key) for key in keys])  # [words, styles]
        # A classifier is content with "rude and friendly", so what is left of the old style counts apart.
        margin = (
            verdict.log_odds(target)
            - weights.leftover_in_context * leftover(verdict.words[source] - verdict.words[target])
            - weights.leftover_words * leftover(rates[:, source] - rates[:, target])
        )
        # Unforgiven, the likeliest sentence is a short one with "great" in it.
        fluency = float(verdict.words[target].sum() - weights.variety * rates[:, target].sum())
        style = self._style_weight * min(margin, self._wanted_margin)
        return Score(style + fluency + self._closeness(request, keys), margin >= self._wanted_margin)

    def _closeness(self, request: Request, keys: tuple[str, ...]) -> float:
        before, after = Counter(request.keys), Counter(keys)
        lost, new = before - after, after - before
        subject = 0.0
        for key in (lost + new).elements():
            rates = self._ranker.log_rates(key)
            lean = rates[request.sentence.style] - rates[request.target]
            subject -= rates[request.target] * math.exp(-abs(lean))
        likeness = max((self._ranker.likeness(old, key) for old in lost for key in new), default=0)
        weights = self._weights
        return (
            weights.overlap * phrase_overlap(request.keys, keys)
            + weights.likeness * likeness
            - weights.subject * float(subject)
        )


def leftover(leanings: np.ndarray) -> float:
    """leanings [words]: the log of how much likelier each is in the source style than in the target."""
    return float(np.maximum(0, leanings - _NOISE).sum())


def phrase_overlap(source: tuple[str, ...], output: tuple[str, ...]) -> float:
    """The smoothed geometric mean of F1 over the phrases of each length, from about 0 to 1."""
    shares = [
        2 * (before & after).total() / max(1, before.total() + after.total())
        for before, after in zip(_phrases(source), _phrases(output), strict=True)
    ]
    return math.prod(share + 0.01 for share in shares) ** (1 / _LONGEST_PHRASE)


@lru_cache(maxsize=16)  # a source's candidates come one after another
def _phrases(keys: tuple[str, ...]) -> list[Counter[tuple[str, ...]]]:
    return [
        Counter(keys[start : start + length] for start in range(len(keys) - length + 1))
        for length in range(1, _LONGEST_PHRASE + 1)
    ]
