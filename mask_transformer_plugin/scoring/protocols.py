"""What a scorer is. Each protocol answers one question, and one object may serve several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

Keys = tuple[str, ...]  # a sentence's words, lower-cased and split as the corpus splits them


class Text(Protocol):
    """What is scored: a source sentence or a candidate."""

    @property
    def text(self) -> str: ...
    @property
    def keys(self) -> Keys: ...


class StyleScores(Protocol):
    @property
    def styles(self) -> Sequence[float]:
        """The calibrated log-probability of each style."""


class FluencyScores(Protocol):
    @property
    def words(self) -> np.ndarray:
        """[styles, keys + 1]: the log-probability of each key in each style, and then of the end."""


class AttributionScores(Protocol):
    @property
    def attention(self) -> Sequence[float]:
        """Each key's share of the evidence for the style. They sum to 1."""


class StyleScorer(Protocol):
    def score(self, texts: Sequence[Text]) -> Sequence[StyleScores]: ...


class FluencyScorer(Protocol):
    def score(self, texts: Sequence[Text]) -> Sequence[FluencyScores]: ...


class AttributionScorer(Protocol):
    def score(self, texts: Sequence[Text]) -> Sequence[AttributionScores]: ...


class MeaningScorer(Protocol):
    def compare(self, sources: Sequence[Text], outputs: Sequence[Text]) -> Sequence[float]:
        """How much of each source its output keeps, from about 0 to about 1."""


class WordStatistics(Protocol):
    """What the train split says of single words."""

    def knows(self, key: str) -> bool: ...

    def log_frequencies(self, key: str) -> Sequence[float]:
        """The log of the word's share of each style's words."""

    def similarity(self, first: str, second: str) -> float:
        """From -1 to 1. It is high for words that occur in like contexts, as opposites do."""


class CandidateScores(NamedTuple):
    """One text's style, fluency and attribution scores together."""

    styles: Sequence[float]
    words: np.ndarray
    attention: Sequence[float]

    @property
    def style(self) -> int:
        return self.styles.index(max(self.styles))

    def confidence(self, style: int) -> float:
        return math.exp(self.styles[style])

    def log_odds(self, style: int) -> float:
        return log_odds(self.styles, style)


def log_odds(log_probabilities: Sequence[float], style: int) -> float:
    """Of one style against all the others."""
    others = [*log_probabilities[:style], *log_probabilities[style + 1 :]]
    top = max(others)
    return log_probabilities[style] - top - math.log(sum(math.exp(other - top) for other in others))


@dataclass(frozen=True)
class Scorers:
    style: StyleScorer
    fluency: FluencyScorer
    attribution: AttributionScorer
    meaning: MeaningScorer
    statistics: WordStatistics

    def score(self, texts: Sequence[Text]) -> list[CandidateScores]:
        """An object that serves several protocols reads the texts once."""
        roles = (self.style, self.fluency, self.attribution)
        distinct = {id(scorer): scorer for scorer in roles}
        found: dict[int, Sequence[Any]] = {name: scorer.score(texts) for name, scorer in distinct.items()}
        return [
            CandidateScores(style.styles, fluency.words, attribution.attention)
            for style, fluency, attribution in zip(*(found[id(scorer)] for scorer in roles), strict=True)
        ]
