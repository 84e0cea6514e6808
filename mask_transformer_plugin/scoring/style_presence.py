"""Whether a sentence carries any style, for a model that has only word counts and a classifier to tell by."""

import math
from collections.abc import Iterator

import numpy as np

from .protocols import Keys, WordStatistics
from .substitutions import SubstitutionTable

# All of these were chosen on Yelp's valid split and on synthetic valid sentences without sentiment.
_MARKER_RATIO = 2.0  # the log-frequency ratio from which a word counts as a style's marker
_MARKED_SHARE = 0.02  # of a style's words are markers, if the style shows in its words
LEAST_EVIDENCE = 5.0  # of the classifier's log-odds plus twice the highest log-frequency ratio
_OWN_SHARE = 0.6  # of a word's probability in text without style comes from such text, and not the corpus
_PLAINNESS_WEIGHT, _LOG_ODDS_WEIGHT, _LEAST_TAUGHT_EVIDENCE = 0.62, 0.31, 2.6


def marked_styles(counts: np.ndarray) -> list[bool]:
    """counts [styles, vocabulary]. A style such as neutral or factual is only the lack of others' markers."""
    shares = (counts + 1) / (counts + 1).sum(axis=1, keepdims=True)
    others = [np.delete(shares, style, axis=0).max(axis=0) for style in range(len(shares))]
    is_marker = np.log(shares / others) > _MARKER_RATIO
    return ((shares * is_marker).sum(axis=1) > _MARKED_SHARE).tolist()


def style_evidence(keys: Keys, style: int, log_odds: float, statistics: WordStatistics) -> float:
    return log_odds + 2 * max(_log_ratios(keys, style, statistics))


def shows_style(keys: Keys, style: int, log_odds: float, statistics: WordStatistics) -> bool:
    return style_evidence(keys, style, log_odds, statistics) >= LEAST_EVIDENCE


def shows_taught_style(
    keys: Keys, style: int, log_odds: float, statistics: WordStatistics, table: SubstitutionTable
) -> bool:
    """The table tells which words a rewrite changes, and which are usual in text without style."""
    ratios = _log_ratios(keys, style, statistics)
    strongest = max(table.must_change(key) * ratio for key, ratio in zip(keys, ratios, strict=True))
    plainness = 0.0  # naive Bayes, against the corpus
    for key in keys:
        in_corpus = float(np.exp(statistics.log_frequencies(key)).mean())
        plainness += math.log(_OWN_SHARE * table.without_style.get(key, 0) / in_corpus + 1 - _OWN_SHARE)
    return strongest + _LOG_ODDS_WEIGHT * log_odds - _PLAINNESS_WEIGHT * plainness >= _LEAST_TAUGHT_EVIDENCE


def _log_ratios(keys: Keys, style: int, statistics: WordStatistics) -> Iterator[float]:
    """Of each word's frequency in the style to that in the style which has it least."""
    for key in keys:
        others = list(statistics.log_frequencies(key))
        yield others.pop(style) - min(others)
