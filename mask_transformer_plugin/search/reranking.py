"""Estimating the chance that a reader accepts a candidate, from features fitted to ratings.

Each of the reader's three questions has a logistic regression, and the estimate is the product of the three.
"""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from importlib.resources import files
from itertools import pairwise
from operator import eq

import numpy as np

from ..scoring.protocols import CandidateScores, Keys, MeaningScorer, Scorers
from ..scoring.substitutions import Differences, differences
from ..text.words import is_symbol
from .candidates import Candidate, Request
from .objective import FeatureTable, residual_style
from .options import SearchOptions

WEIGHTS_FILE = "acceptance.json"
QUESTIONS = ("style", "meaning", "fluency")
BIAS = "bias"

Features = dict[str, float]
AcceptanceWeights = Mapping[str, Mapping[str, float]]  # by question, and then by feature
Cases = Sequence[tuple[Request, Candidate]]


@cache
def fitted_weights(kind: str) -> AcceptanceWeights:
    """For a kind of model. scripts/fit_reranker.py writes them."""
    return json.loads(files(__package__).joinpath(WEIGHTS_FILE).read_text(encoding="utf-8"))[kind]


class AcceptanceEstimator:
    """It gives each candidate its quality, and as a `Reranker` it orders them by that."""

    def __init__(self, features: Callable[[Cases], list[Features]], kind: str) -> None:
        self.features, self.kind = features, kind

    def qualities(self, cases: Cases) -> list[float]:
        return [math.exp(log_acceptance(each, fitted_weights(self.kind))) for each in self.features(cases)]

    def candidates_wanted(self, options: SearchOptions) -> int:
        return options.width

    def __call__(
        self, requests: Sequence[Request], candidates: Sequence[Sequence[Candidate]], options: SearchOptions
    ) -> list[list[Candidate]]:
        cases = [(request, each) for request, own in zip(requests, candidates, strict=True) for each in own]
        weights = fitted_weights(self.kind)
        style_weight = 4 ** (2 * options.strength - 1)  # a quarter at strength 0, and four at 1
        logs = (_log_chances(features, weights) for features in self.features(cases))
        scored = (
            (style_weight * style + rest, candidate._replace(quality=math.exp(style + rest)))
            for (_, candidate), (style, rest) in zip(cases, logs, strict=True)
        )
        ranked = (sorted([next(scored) for _ in own], key=lambda pair: -pair[0]) for own in candidates)
        return [[candidate for _, candidate in own] for own in ranked]


def log_acceptance(features: Features, weights: AcceptanceWeights) -> float:
    return sum(_log_chances(features, weights))


def _log_chances(features: Features, weights: AcceptanceWeights) -> tuple[float, float]:
    """Of a yes to the question of style, and to both the others."""
    values = features | {BIAS: 1}
    logits = [sum([weight * values[name] for name, weight in weights[each].items()]) for each in QUESTIONS]
    style, meaning, fluency = np.logaddexp(0, np.negative(logits)).tolist()
    return -style, -meaning - fluency


def squashed(value: float) -> float:
    """A signed logarithm, so that no single feature can outweigh the rest in a long or odd sentence."""
    return math.copysign(math.log1p(abs(value)), value)


def repetitions(keys: Keys) -> int:
    """Words said twice running, and pairs of words said again, as a network does that loses its place."""
    return sum(map(eq, keys, keys[1:])) + len(keys) - len(set(pairwise(keys)))


def repeated_words(source: Sequence[str], output: Sequence[str]) -> int:
    """The words that the output has more than once, and more often than the source: "clean and clean"."""
    before = Counter(source)
    return sum(count > max(1, before[key]) and not is_symbol(key) for key, count in Counter(output).items())


def differences_in(cases: Cases) -> list[Differences]:
    return [differences(request.keys, candidate.keys) for request, candidate in cases]


def wording_features(
    cases: Cases, meaning: MeaningScorer, edits: Sequence[Differences] = ()
) -> list[Features]:
    """What comparing each candidate's words with its source's shows. `edits` saves aligning them again."""
    overlaps = meaning.compare([request for request, _ in cases], [candidate for _, candidate in cases])
    rows = zip(cases, edits or differences_in(cases), overlaps, strict=True)
    return [
        _counts(request.keys, candidate.keys, own) | {"overlap": overlap}
        for (request, candidate), own, overlap in rows
    ]


def _counts(source: Keys, output: Keys, edits: Differences) -> Features:
    raw = {
        "words_lost": len(set(source).difference(output)),
        "words_added": len(set(output).difference(source)),
        "edits": len(edits),
        "length": len(source),
        "repetitions": max(0, repetitions(output) - repetitions(source)),
        "repeated_words": repeated_words(source, output),
    }
    return {name: squashed(value) for name, value in raw.items()}


def corpus_features(cases: Cases, scorers: Scorers, edits: Sequence[Differences] = ()) -> list[Features]:
    """Those of the wording, and what the corpus's own language model and word counts say."""
    requests, candidates = [request for request, _ in cases], [candidate for _, candidate in cases]
    texts: list[Request | Candidate] = [*requests, *candidates]
    unread = {each.keys: each for each in texts if not each.scores}
    read = dict(zip(unread, scorers.score(list(unread.values())), strict=True))
    scores = [each.scores or read[each.keys] for each in texts]
    tables = cache(partial(FeatureTable, scorers.statistics))
    return [
        _features(requests[at], candidates[at], scores[at], scores[len(cases) + at], tables) | wording
        for at, wording in enumerate(wording_features(cases, scorers.meaning, edits))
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
    }
    features = {name: squashed(value) for name, value in raw.items()}
    return features | {"similarity": max((similarity(old, key) for old in lost for key in new), default=0)}


def _normalised(log_probabilities: np.ndarray, keys: Iterable[str], words: FeatureTable) -> list[float]:
    surprisals = [*(words[key].surprisal for key in keys), 0.0]
    return [
        chance + surprisal for chance, surprisal in zip(log_probabilities.tolist(), surprisals, strict=False)
    ]
