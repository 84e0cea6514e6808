"""The metrics. Each is made of counts that add up over sentences, so that resampling is cheap."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sacrebleu.metrics.base import Metric

TITLES = {
    "acc": "ACC",
    "self_bleu": "self-BLEU",
    "ref_bleu": "ref-BLEU",
    "ppl": "PPL",
    "corpus_bleu": "corpus-BLEU",
    "chrf": "chrF",
    "top10": "top10",
    "copied": "copied",
    "outside_acc": "external-ACC",
    "joint": "joint",
    "joint_style": "style",
    "joint_meaning": "meaning",
    "joint_fluency": "fluency",
}
_BLEU_ORDER = 4


@dataclass(frozen=True)
class Tally:
    """A metric's counts for some sentences, and the formula that makes a score of their sums."""

    counts: np.ndarray  # (sentences, columns)
    formula: Callable[[np.ndarray], np.ndarray]  # (samples, columns) -> (samples,)

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """`weights` (samples, sentences) says how often each sample holds each sentence."""
        return weights @ self.counts


@dataclass(frozen=True)
class InsertionTally:
    """The counts of `top10`, a column for each word. They are nearly all zero, so only the rest are kept."""

    sentences: np.ndarray  # (insertions,)
    words: np.ndarray  # (insertions,)
    vocabulary_size: int

    def sums(self, weights: np.ndarray) -> np.ndarray:
        return np.array(
            [np.bincount(self.words, row[self.sentences], self.vocabulary_size) for row in weights]
        )

    @staticmethod
    def formula(sums: np.ndarray) -> np.ndarray:
        return 100 * np.sort(sums, axis=1)[:, -10:].sum(axis=1) / np.maximum(sums.sum(axis=1), 1)


def sentence_bleu(output: Sequence[str], reference: Sequence[str]) -> float:
    """NLTK's unsmoothed sentence BLEU, from 0 to 1. It is 0 unless the two share a 4-gram."""
    product = 1.0
    for order in range(_BLEU_ORDER, 0, -1):
        own, other = (
            Counter(zip(*(tokens[start:] for start in range(order)), strict=False))
            for tokens in (output, reference)
        )
        if not (shared := (own & other).total()):
            return 0.0
        product *= shared / own.total()
    return math.exp(min(0, 1 - len(reference) / len(output))) * product ** (1 / _BLEU_ORDER)


def inserted_words(source: Sequence[str], output: Sequence[str]) -> list[str]:
    """Each word, as many times as the output has it more often than the source."""
    return list((Counter(output) - Counter(source)).elements())


def percentage(values: Sequence[float]) -> Tally:
    return Tally(np.column_stack([values, np.ones(len(values))]), lambda sums: 100 * sums[:, 0] / sums[:, 1])


def perplexity(log_probabilities: Sequence[float], lengths: Sequence[int]) -> Tally:
    """The paper's PPL, in which the end of a sentence is scored but is not counted as a word."""

    def formula(sums: np.ndarray) -> np.ndarray:
        # Only outputs that are nearly all empty reach the limits, which keep the figure finite.
        return 10 ** np.minimum(-sums[:, 0] / np.maximum(sums[:, 1], 1), 100)

    return Tally(np.column_stack([log_probabilities, lengths]), formula)


def sacrebleu_tally(metric: Metric, outputs: Sequence[str]) -> Tally:
    """`metric` holds the references. These are the two calls that sacreBLEU's own bootstrap makes."""

    def formula(sums: np.ndarray) -> np.ndarray:
        return np.array([metric._compute_score_from_stats(row).score for row in sums.astype(int).tolist()])

    return Tally(np.array(metric._extract_corpus_statistics(outputs, None), dtype=float), formula)


def insertion_tallies(groups: Sequence[Sequence[Sequence[str]]]) -> list[InsertionTally]:
    """A tally for each group of sentences' inserted words. They share their columns, so that they add up."""
    ids: dict[str, int] = {}
    pairs = [
        [(index, ids.setdefault(word, len(ids))) for index, words in enumerate(group) for word in words]
        for group in groups
    ]
    tables = (np.array(group, dtype=int).reshape(-1, 2) for group in pairs)
    return [InsertionTally(table[:, 0], table[:, 1], len(ids)) for table in tables]
