"""Choosing the words to mask: by dictionary, by attention, or by their fusion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..text.words import is_punctuation
from .classifier import AttentionClassifier
from .dictionary import StyleDictionary
from .settings import MaskerSettings

_FEWEST_WORDS_LEFT = 5  # with fewer, Mask and Infill's fusion gives up on its markers


class WordMasks(NamedTuple):
    scores: np.ndarray  # [words] from 0 to 1; masks fall on the highest, so the next show where to widen them
    flags: np.ndarray  # [words], True where masked


def share_of(length: int, share: float) -> int:
    """The number of words nearest to a share of a sentence, and at least one."""
    return max(1, int(share * length + 0.5))


def above_mean(attention: np.ndarray) -> np.ndarray:
    """Scores that are over a half where the attention is above the mean of the words that have any."""
    mean = attention.sum() / max(1, np.count_nonzero(attention))
    return attention / (attention + mean) if mean else attention


def score_words(attention: np.ndarray, ratios: np.ndarray, masker: str) -> np.ndarray:
    """Each word's attention and dictionary score -> a score from 0 to 1, over a half for markers."""
    by_ratio = np.where(ratios > 0, (1 + ratios / (1 + ratios)) / 2, 0)
    if masker == "dictionary":
        return by_ratio
    if masker == "fusion-product":  # Mask and Infill's algorithm 1, lines 4 to 7
        markers = np.count_nonzero(ratios)
        if not markers or len(ratios) - markers < _FEWEST_WORDS_LEFT:
            return above_mean(attention)
    if masker == "attention-mean":
        return above_mean(attention)
    return attention / 2 if masker == "attention" else np.maximum(by_ratio, attention / 2)


def choose_masks(scores: np.ndarray, settings: MaskerSettings) -> np.ndarray:
    """Algorithm 3, lines 8 to 11: the markers, and then attention until the share is reached."""
    count = max(int((scores > 0.5).sum()), share_of(len(scores), settings.mask_share))
    count = min(count, share_of(len(scores), settings.max_mask_share))
    flags = np.zeros(len(scores), dtype=bool)
    flags[np.argsort(-scores, kind="stable")[:count]] = True
    return flags & (scores > 0)


@dataclass(frozen=True)
class Masker:
    styles: Sequence[str]
    classifier: AttentionClassifier
    dictionary: StyleDictionary
    settings: MaskerSettings

    def mask(self, sentences: Sequence[Sequence[str]], styles: Sequence[int]) -> list[WordMasks]:
        """Mask sentences of word keys, each of which is in its own of `styles`."""
        masks = []
        for keys, own, reading in zip(sentences, styles, self.classifier.read(sentences), strict=True):
            # The LSTM often gathers a sentence's evidence on its punctuation, whose mask would hide nothing.
            attention = np.where([is_punctuation(key) for key in keys], 0, reading.attention)
            ratios = np.array(self.dictionary.word_scores(keys, self.styles[own]))
            scores = score_words(attention, ratios, self.settings.masker)
            masks.append(WordMasks(scores, choose_masks(scores, self.settings)))
        return masks
