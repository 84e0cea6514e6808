"""The score that guided decoding maximises. docs/methods.md has it as a formula."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..scoring.protocols import CandidateScores, Keys, WordStatistics
from .candidates import Request

# Like the weights, these were chosen on Yelp's valid split.
_RESIDUAL_FLOOR = 0.5  # nats by which a word may favour the source style without counting as residual style
_LEAST_MARGIN, _MARGIN_RANGE = -3, 12  # the wanted style margin at strength 0, and its rise up to strength 1


@dataclass(frozen=True)
class Weights:
    """Chosen on Yelp's valid split. The unit is a nat of the language model."""

    style: float = 4.0  # for each unit of the style margin, at the default strength
    residual_in_context: float = 0.8  # taken from that margin, for residual style by the language model
    residual_by_counts: float = 1.0  # and for residual style by log-frequency ratios
    unigram: float = 0.9  # how far fluency is normalised by unigram log-probability; SLOR has 1
    meaning: float = 58.0  # for the meaning scorer's value
    content: float = 0.4  # against each lost or new content word, by its surprisal
    similarity: float = 8.0  # for a new word's similarity to one that it replaces


class WordFeatures(NamedTuple):
    """What the corpus's counts say of a word."""

    surprisal: float  # minus the log of its share of the target style's words
    log_ratio: float  # the log of how much commoner it is in the source style
    residual: float  # its residual style
    content: float  # its surprisal, as far as it carries no style


class FeatureTable(dict[str, WordFeatures]):
    """For one direction, filled as words are looked up."""

    def __init__(self, statistics: WordStatistics, source: int, target: int) -> None:
        self.statistics, self._source, self._target = statistics, source, target

    def __missing__(self, key: str) -> WordFeatures:
        frequencies = self.statistics.log_frequencies(key)
        surprisal, ratio = -frequencies[self._target], frequencies[self._source] - frequencies[self._target]
        features = WordFeatures(surprisal, ratio, residual_style([ratio]), surprisal * math.exp(-abs(ratio)))
        return self.setdefault(key, features)


class SearchScore(NamedTuple):
    total: float
    has_changed: bool  # whether the style margin is as wide as the strength asks


class SearchObjective:
    """For one sentence."""

    def __init__(self, request: Request, features: FeatureTable, strength: float, weights: Weights) -> None:
        self.request, self.features, self.weights = request, features, weights
        self.wanted_margin = _MARGIN_RANGE * strength + _LEAST_MARGIN
        self.style_weight = weights.style * 2 ** (2 * strength - 1)  # halved at 0, doubled at 1
        self._words = set(request.keys)

    def style_margin(self, keys: Keys, scores: CandidateScores) -> float:
        """The target's log-odds less the residual style: a classifier is content with "rude and friendly"."""
        ratios = scores.words[self.request.source] - scores.words[self.request.target]
        return (
            scores.log_odds(self.request.target)
            - self.weights.residual_in_context * residual_style(ratios.tolist())
            - self.weights.residual_by_counts * sum([self.features[key].residual for key in keys])
        )

    def score(self, keys: Keys, scores: CandidateScores, meaning: float) -> SearchScore:
        weights, margin = self.weights, self.style_margin(keys, scores)
        surprisal = sum([self.features[key].surprisal for key in keys])
        # Without the normalisation, the likeliest sentence is a short one with "great" in it.
        fluency = sum(scores.words[self.request.target].tolist()) + weights.unigram * surprisal
        style = self.style_weight * min(margin, self.wanted_margin)
        total = style + fluency + weights.meaning * meaning + self.substitution(keys)
        return SearchScore(total, margin >= self.wanted_margin)

    def substitution(self, keys: Keys) -> float:
        """For new words that are similar to the lost ones, and against changes of content."""
        lost, new = self._words.difference(keys), set(keys) - self._words
        content = math.fsum([self.features[key].content for key in lost | new])  # the same in any order
        similar = self.features.statistics.similarity
        similarity = max([similar(old, key) for old in lost for key in new], default=0)
        return self.weights.similarity * similarity - self.weights.content * content


def residual_style(log_ratios: Iterable[float]) -> float:
    """From the log of how much likelier each word is in the source style than in the target."""
    return sum([ratio - _RESIDUAL_FLOOR for ratio in log_ratios if ratio > _RESIDUAL_FLOOR])
