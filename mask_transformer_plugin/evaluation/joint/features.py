"""The eight features of a rewrite, from what the judges say of it and of its source."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .language_model import Surprisals
from .style_probe import WordCounts

_COSINE_OFFSET = 0.1
_UNIGRAM_WEIGHT = 0.7  # SLOR has 1, which favours rare words
_GAIN_SCALE = 5.0  # nats
_CONTENT_INFORMATION = 5.5  # nats: a word that is rarer than about 1 in 250
_INFORMATION_SCALE = 50.0  # squared nats, so that a usual content word weighs about 1
_STYLE_RATIO = 1.5  # the log-frequency ratio at which a word's weight is halved


class Features(NamedTuple):
    margin: float
    worst_clause: float
    residual_style: float
    similarity: float
    lost_detail: float
    likelihood_gain: float
    disruption: float
    repetition: float


@dataclass(frozen=True)
class JudgedText:
    words: list[str]
    vectors: np.ndarray  # [words, dim], of unit length
    content: np.ndarray  # [dim], of unit length
    surprisals: Surprisals


def style_margin(logits: np.ndarray, target: int) -> float:
    """logits [styles]: the target's lead over the likeliest other style, compressed by asinh."""
    return math.asinh(logits[target] - np.delete(logits, target).max())


def residual_style(
    source: Sequence[str], output: Sequence[str], counts: WordCounts, old: str, new: str
) -> float:
    """The highest log-frequency ratio towards the old style among the words that were kept, or 0."""
    return max([0.0, *(counts.log_ratio(word, old, new) for word in set(source) & set(output))])


def similarity(source: JudgedText, output: JudgedText) -> float:
    """The content vectors' cosine. Its log puts a paraphrase nearer a copy than unrelated text."""
    return math.log(max(0.0, float(source.content @ output.content)) + _COSINE_OFFSET)


def lost_detail(source: JudgedText, output: JudgedText, counts: WordCounts, old: str, new: str) -> float:
    """The largest weighted distance from a removed word to its best match in the output, as in BERTScore.

    Rare words weigh most. Those of the old style weigh little, since they had to go.
    """
    distances = 1 - (source.vectors @ output.vectors.T).max(axis=1)  # [source words]
    kept, losses = set(output.words), [0.0]
    for word, distance in zip(source.words, distances.tolist(), strict=True):
        if word not in kept:
            discount = 1 + (max(0.0, counts.log_ratio(word, old, new)) / _STYLE_RATIO) ** 4
            losses.append(distance * counts.information(word) ** 2 / _INFORMATION_SCALE / discount)
    return max(losses)


def likelihood_gain(source: JudgedText, output: JudgedText, counts: WordCounts) -> float:
    """The change in log-probability, normalised in part by unigram log-probability as in SLOR."""

    def normalised(text: JudgedText) -> float:
        return _UNIGRAM_WEIGHT * sum(map(counts.information, text.words)) - float(text.surprisals.nats.sum())

    return math.asinh((normalised(output) - normalised(source)) / _GAIN_SCALE)


def disruption(source: Surprisals, output: Surprisals) -> float:
    """log(1 + the surprisal that the source's own tokens have gained): they follow a bad edit badly."""
    before: dict[int, float] = {}
    for token, nats in zip(source.tokens, source.nats.tolist(), strict=True):
        before[token] = max(nats, before.get(token, 0.0))
    after = zip(output.tokens, output.nats.tolist(), strict=True)
    return math.log1p(sum(max(0.0, nats - before[token]) for token, nats in after if token in before))


def repetition(source: Sequence[str], output: Sequence[str], counts: WordCounts) -> float:
    """1 if a content word is repeated more often than in the source. Language models favour such text."""
    allowed = Counter(source)
    repeated = (word for word, count in Counter(output).items() if count > max(1, allowed[word]))
    return float(any(counts.information(word) > _CONTENT_INFORMATION for word in repeated))
