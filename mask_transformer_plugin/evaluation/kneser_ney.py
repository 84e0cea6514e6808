"""Interpolated modified Kneser-Ney estimation, as KenLM's lmplz does it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from .ngram_model import SPECIAL_WORDS, START, Level, NgramModel, encode, extend

logger = logging.getLogger(__name__)

Discounts = tuple[float, float, float]  # for counts of 1, 2, and 3 or more
FALLBACK_DISCOUNTS: Discounts = (0.5, 1.0, 1.5)  # lmplz's --discount_fallback


@dataclass(frozen=True)
class _Counts:
    """The distinct n-grams of one order."""

    keys: np.ndarray
    occurrences: np.ndarray
    suffixes: np.ndarray  # the id, one order down, of the n-gram without its first word
    opens_sentence: np.ndarray


def estimate(sentences: Sequence[Sequence[str]], order: int) -> tuple[NgramModel, list[Discounts]]:
    """The model, and the discounts of each order. No word may hold white space or be a special word."""
    words = list(dict.fromkeys(chain(SPECIAL_WORDS, chain.from_iterable(sentences))))
    text = encode(sentences, {word: index for index, word in enumerate(words)})
    counts = _count(text, len(words), order)

    discounts = []
    probabilities = [np.array([1 / (len(words) - 1)])]  # order 0: uniform over all but <s>
    backoffs = []
    for own, longer in zip(counts, [*counts[1:], None], strict=True):
        adjusted = _adjust(own, longer)
        discounts.append(estimate_discounts(adjusted))
        taken = np.array([0, *discounts[-1]])[np.minimum(adjusted, 3)]
        contexts, shorter = own.keys // len(words), probabilities[-1]
        totals = np.bincount(contexts, adjusted, len(shorter))
        freed = np.bincount(contexts, taken, len(shorter))
        backoff = np.divide(freed, totals, out=np.ones(len(shorter)), where=totals > 0)
        probabilities.append(
            (adjusted - taken) / totals[contexts] + backoff[contexts] * shorter[own.suffixes]
        )
        backoffs.append(backoff)
    probabilities[1][START] = 1  # never predicted
    backoffs.append(np.ones(len(counts[-1].keys)))

    if FALLBACK_DISCOUNTS in discounts:
        logger.info("too little text to estimate all the language model's discounts: using 0.5, 1 and 1.5")
    levels = [
        Level(own.keys, np.log10(np.minimum(probability, 1)).astype("f4"), np.log10(backoff).astype("f4"))
        for own, probability, backoff in zip(counts, probabilities[1:], backoffs[1:], strict=True)
    ]
    return NgramModel(words, levels), discounts


def estimate_discounts(adjusted_counts: np.ndarray) -> Discounts:
    """Chen and Goodman's estimate, from how many n-grams have each of the counts 1 to 4."""
    n1, n2, n3, n4 = (int(np.count_nonzero(adjusted_counts == count)) for count in (1, 2, 3, 4))
    if not (n1 and n2 and n3):
        return FALLBACK_DISCOUNTS
    y = n1 / (n1 + 2 * n2)
    discounts = (1 - 2 * y * n2 / n1, 2 - 3 * y * n3 / n2, 3 - 4 * y * n4 / n3)
    return discounts if min(discounts) > 0 else FALLBACK_DISCOUNTS


def _count(text: np.ndarray, vocabulary_size: int, order: int) -> list[_Counts]:
    words = np.arange(vocabulary_size)
    occurrences = np.bincount(text[text != START], minlength=vocabulary_size)
    counts = [_Counts(words, occurrences, np.zeros_like(words), words == START)]
    ids = text
    for _ in range(order - 1):
        ends, keys = extend(text, ids, vocabulary_size)
        keys, inverse, occurrences = np.unique(keys, return_inverse=True, return_counts=True)
        suffixes = np.empty_like(keys)
        suffixes[inverse] = ids[ends]
        counts.append(
            _Counts(keys, occurrences, suffixes, counts[-1].opens_sentence[keys // vocabulary_size])
        )
        ids = np.full(len(text), -1)
        ids[ends] = inverse
    return counts


def _adjust(own: _Counts, longer: _Counts | None) -> np.ndarray:
    """Below the top order, count the distinct words that come before an n-gram, where any can."""
    if longer is None:
        return own.occurrences
    return np.where(
        own.opens_sentence, own.occurrences, np.bincount(longer.suffixes, minlength=len(own.keys))
    )
