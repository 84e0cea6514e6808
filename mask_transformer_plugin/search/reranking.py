"""Estimating the chance that a reader accepts a candidate, from features fitted to ratings.

Each of the reader's three questions has a logistic regression, and the estimate is the product of the three.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial

import numpy as np

from ..scoring.protocols import CandidateScores, Scorers
from ..text.words import is_symbol
from .candidates import Candidate, Request
from .mask_filling import repetitions
from .objective import FeatureTable, residual_style

QUESTIONS = ("style", "meaning", "fluency")
BIAS = "bias"

Features = dict[str, float]
AcceptanceWeights = Mapping[str, Mapping[str, float]]  # by question, and then by feature


def log_acceptance(features: Features, weights: AcceptanceWeights, style_weight: float = 1.0) -> float:
    """`style_weight` is the exponent of the first question's chance."""
    total = 0.0
    for question in QUESTIONS:
        logit = sum(
            weight * (1 if name == BIAS else features[name]) for name, weight in weights[question].items()
        )
        total -= (style_weight if question == "style" else 1) * float(np.logaddexp(0, -logit))
    return total


def squashed(value: float) -> float:
    """A signed logarithm, so that no single feature can outweigh the rest in a long or odd sentence."""
    return math.copysign(math.log1p(abs(value)), value)


def repeated_words(source: Sequence[str], output: Sequence[str]) -> int:
    """The words that the output has more than once, and more often than the source: "clean and clean"."""
    before = Counter(source)
    return sum(count > max(1, before[key]) and not is_symbol(key) for key, count in Counter(output).items())


def corpus_features(cases: Sequence[tuple[Request, Candidate]], scorers: Scorers) -> list[Features]:
    """What the corpus's own language model and word counts say of each candidate."""
    sources = {id(request): request for request, _ in cases}
    before = dict(zip(sources, scorers.score(list(sources.values())), strict=True))
    requests, candidates = [request for request, _ in cases], [candidate for _, candidate in cases]
    tables = cache(partial(FeatureTable, scorers.statistics))
    return [
        _features(request, candidate, before[id(request)], after, tables) | {"overlap": meaning}
        for request, candidate, after, meaning in zip(
            requests,
            candidates,
            scorers.score(candidates),
            scorers.meaning.compare(requests, candidates),
            strict=True,
        )
    ]


def _features(
    request: Request,
    candidate: Candidate,
    before: CandidateScores,
    after: CandidateScores,
    tables: Callable[[int, int], FeatureTable],
) -> Features:
    words, keys = tables(request.source, request.target), candidate.keys
    lost, new = sorted(set(request.keys).difference(keys)), sorted(set(keys).difference(request.keys))
    # Each word's log-probability less its unigram log-probability, as in SLOR. The end has no unigram.
    old_fluency = _normalised(
        before.words[request.source], request.keys, tables(request.target, request.source)
    )
    new_fluency = _normalised(after.words[request.target], keys, words)
    similarity = words.statistics.similarity
    raw = {
        "style_log_odds": after.log_odds(request.target),
        "residual_in_context": residual_style(
            (after.words[request.source] - after.words[request.target]).tolist()
        ),
        "residual_by_counts": sum(words[key].residual for key in keys),
        "new_word_style": max((-words[key].log_ratio for key in new), default=0),
        "fluency_change": sum(new_fluency) - sum(old_fluency),
        "worst_word_change": min(new_fluency) - min(old_fluency),
        "content_lost": sum(words[key].content for key in lost),
        "content_added": sum(words[key].content for key in new),
        "words_lost": len(lost),
        "words_added": len(new),
        "repetitions": max(0, repetitions(keys) - repetitions(request.keys)),
        "repeated_words": repeated_words(request.keys, keys),
    }
    features = {name: squashed(value) for name, value in raw.items()}
    return features | {"similarity": max((similarity(old, key) for old in lost for key in new), default=0)}


def _normalised(log_probabilities: np.ndarray, keys: Iterable[str], words: FeatureTable) -> list[float]:
    surprisals = [*(words[key].surprisal for key in keys), 0.0]
    return [
        chance + surprisal for chance, surprisal in zip(log_probabilities.tolist(), surprisals, strict=False)
    ]
