"""Scoring a sentence's candidates by style, fluency and closeness to the source."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..ranking.ranker import Ranker, Verdict
from .hypothesis import Request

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


class Traits(NamedTuple):
    """What the corpus's counts say of a word."""

    rarity: float  # minus the log of its share of the target style's words
    lean: float  # the log of how much commoner it is in the source style
    leftover: float
    subject: float  # its rarity, as far as it carries no style


class TraitTable(dict[str, Traits]):
    """For one direction, filled as words are looked up."""

    def __init__(self, ranker: Ranker, source: int, target: int) -> None:
        self.ranker, self._source, self._target = ranker, source, target

    def __missing__(self, key: str) -> Traits:
        rates = self.ranker.log_rates(key)
        rarity, lean = -rates[self._target], rates[self._source] - rates[self._target]
        return self.setdefault(key, Traits(rarity, lean, leftover([lean]), rarity * math.exp(-abs(lean))))


class Score(NamedTuple):
    total: float
    has_changed: bool  # whether the style's margin is as wide as the strength asks


class Chooser:
    """For one sentence."""

    def __init__(self, request: Request, traits: TraitTable, strength: float, weights: Weights) -> None:
        self.request, self.traits, self.weights = request, traits, weights
        self.wanted_margin = 12 * strength - 3
        self.style_weight = weights.style * 2 ** (2 * strength - 1)
        self._words, self._phrases = set(request.keys), phrases(request.keys)

    def margin(self, keys: tuple[str, ...], verdict: Verdict) -> float:
        """A classifier is content with "rude and friendly", so what is left of the old style counts apart."""
        leanings = verdict.words[self.request.sentence.style] - verdict.words[self.request.target]
        return (
            verdict.log_odds(self.request.target)
            - self.weights.leftover_in_context * leftover(leanings.tolist())
            - self.weights.leftover_words * sum([self.traits[key].leftover for key in keys])
        )

    def score(self, keys: tuple[str, ...], verdict: Verdict) -> Score:
        weights, margin = self.weights, self.margin(keys, verdict)
        rarity = sum([self.traits[key].rarity for key in keys])
        # Unforgiven, the likeliest sentence is a short one with "great" in it.
        fluency = sum(verdict.words[self.request.target].tolist()) + weights.variety * rarity
        style = self.style_weight * min(margin, self.wanted_margin)
        overlap = weights.overlap * phrase_overlap(self._phrases, phrases(keys))
        return Score(style + fluency + overlap + self.kinship(keys), margin >= self.wanted_margin)

    def kinship(self, keys: tuple[str, ...]) -> float:
        """For new words that are like the lost ones, and against changes of subject."""
        lost, new = self._words.difference(keys), set(keys) - self._words
        subject = math.fsum([self.traits[key].subject for key in lost | new])  # the same in any order
        likeness = max([self.traits.ranker.likeness(old, key) for old in lost for key in new], default=0)
        return self.weights.likeness * likeness - self.weights.subject * subject


def leftover(leanings: Iterable[float]) -> float:
    """From the log of how much likelier each word is in the source style than in the target."""
    return sum([lean - _NOISE for lean in leanings if lean > _NOISE])


class Phrases(NamedTuple):
    words: int
    by_length: list[set[tuple[str, ...]]]  # of one word, two, three and four


def phrases(keys: tuple[str, ...]) -> Phrases:
    shifted = [keys, keys[1:], keys[2:], keys[3:]]
    return Phrases(len(keys), [set(zip(*shifted[:length], strict=False)) for length in range(1, 5)])


def phrase_overlap(source: Phrases, output: Phrases) -> float:
    """A phrase that is written twice is shared once."""
    pairs = zip(source.by_length, output.by_length, strict=True)
    return mean_f1([len(before & after) for before, after in pairs], source.words, output.words)


def mean_f1(shared: list[int], first_words: int, second_words: int) -> float:
    """The smoothed geometric mean, from about 0 to 1, for two sentences' shared phrases of each length."""
    scores = [
        2 * count / (max(0, first_words - extra) + max(0, second_words - extra) or 1) + 0.01
        for extra, count in enumerate(shared)
    ]
    return math.prod(scores) ** (1 / len(scores))
