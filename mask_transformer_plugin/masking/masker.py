"""Choosing the words to mask: by dictionary, by attention, or by their fusion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..text.words import is_punctuation
from .classifier import AttentionClassifier
from .dictionary import StyleDictionary
from .settings import MaskerSettings

_FEWEST_WORDS_LEFT = 5  # with fewer, Mask and Infill's fusion gives up on its markers


class WordMasks(NamedTuple):
    scores: list[float]  # from 0 to 1; masks fall on the highest, so the next show where to widen them
    flags: list[bool]  # True where masked


def share_of(length: int, share: float) -> int:
    """The number of words nearest to a share of a sentence, and at least one."""
    return max(1, int(share * length + 0.5))


def above_mean(attention: Sequence[float]) -> list[float]:
    """Scores that are over a half where the attention is above the mean of the words that have any."""
    mean = sum(attention) / max(1, sum(weight > 0 for weight in attention))
    return [weight / (weight + mean) if mean else 0.0 for weight in attention]


def follows_dictionary(ratios: Sequence[float], masker: str) -> bool:
    if masker == "fusion-product":  # Mask and Infill's algorithm 1, lines 4 to 7
        markers = sum(ratio > 0 for ratio in ratios)
        return bool(markers) and len(ratios) - markers >= _FEWEST_WORDS_LEFT
    return masker in ("dictionary", "fusion")


def score_words(attention: Sequence[float], ratios: Sequence[float], masker: str) -> list[float]:
    """Each word's attention and dictionary score -> a score from 0 to 1, over a half for markers."""
    if not follows_dictionary(ratios, masker):
        return [weight / 2 for weight in attention] if masker == "attention" else above_mean(attention)
    part = 0.0 if masker == "dictionary" else 0.5
    return [
        (1 + ratio / (1 + ratio)) / 2 if ratio else part * weight
        for weight, ratio in zip(attention, ratios, strict=True)
    ]


def choose_masks(scores: Sequence[float], settings: MaskerSettings) -> list[bool]:
    """Algorithm 3, lines 8 to 11: the markers, and then attention until the share is reached."""
    least, most = share_of(len(scores), settings.mask_share), share_of(len(scores), settings.max_mask_share)
    flags = [False] * len(scores)
    for rank, index in enumerate(sorted(range(len(scores)), key=scores.__getitem__, reverse=True)[:most]):
        if scores[index] <= (0 if rank < least else 0.5):
            break
        flags[index] = True
    return flags


@dataclass(frozen=True)
class Masker:
    styles: Sequence[str]
    classifier: AttentionClassifier
    dictionary: StyleDictionary
    settings: MaskerSettings

    def mask(
        self,
        sentences: Sequence[Sequence[str]],
        styles: Sequence[int],
        attention: Sequence[Sequence[float]] | None = None,
    ) -> list[WordMasks]:
        """Mask sentences of word keys, each in its own of `styles`. `attention` saves reading them again."""
        if attention is None:
            attention = [reading.attention for reading in self.classifier.read(sentences)]
        masks = []
        for keys, own, weights in zip(sentences, styles, attention, strict=True):
            # The LSTM often gathers a sentence's evidence on its punctuation, whose mask would hide nothing.
            weights = [
                0.0 if is_punctuation(key) else weight for key, weight in zip(keys, weights, strict=True)
            ]
            ratios = self.dictionary.word_scores(keys, self.styles[own])
            scores = score_words(weights, ratios, self.settings.masker)
            masks.append(WordMasks(scores, choose_masks(scores, self.settings)))
        return masks
