"""Guided decoding: the likeliest small edits first, and more only where the style has not changed yet."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import TypeVar

from ..scoring.protocols import CandidateScores, Keys, Scorers
from .candidates import Candidate, MaskSet, Request
from .estimates import Estimator
from .mask_sets import first_mask_sets, rank_words, wider_mask_sets
from .objective import FeatureTable, SearchObjective, SearchScore, Weights
from .options import SearchOptions

Fill = Callable[[Sequence[tuple[Request, MaskSet]]], list[list[Candidate]]]
Key = TypeVar("Key")

# These trade time against score, and were chosen on Yelp's valid split.
_OVERESTIMATE = 15.0  # nats by which an estimate must be too high to be overruled
_MASK_SETS_WIDENED = 2  # of a sentence, in each iteration
_MOST_EXTRA_ITERATIONS = 6  # at strength 1
# For each unit of the beam, the nats by which an estimate may trail the best so far and still be tried.
_FIRST_MASK_SET_SLACK, _MASK_SET_SLACK, _FILL_SLACK = 0.8, 0.4, 1.2


class _SentenceSearch:
    """One sentence's state. Mask sets and fills wait under their estimated scores."""

    def __init__(self, objective: SearchObjective, scores: CandidateScores, beam: int) -> None:
        self.request, self._objective = objective.request, objective
        self._estimator = Estimator(objective, scores)
        self._beam, self._at_once = beam, beam // 2 + 1
        self._words = rank_words(self.request, self._estimator.attributions)
        self._seen: set[MaskSet] = set()
        self._unfilled: dict[MaskSet, float] = {}
        self._unwidened: dict[MaskSet, float] = {}  # by their best fill
        self._unscored: dict[Keys, float] = {}
        self._fills: dict[Keys, Candidate] = {}
        self._scored: list[tuple[SearchScore, Candidate]] = []  # best first
        self._offer(first_mask_sets(self.request, self._words))

    @property
    def has_changed(self) -> bool:
        return bool(self._scored) and self._scored[0][0].has_changed

    def next_mask_sets(self) -> list[MaskSet]:
        for masks in _take_best(self._unwidened, _MASK_SETS_WIDENED):
            self._offer(wider_mask_sets(self.request, masks, self._words))
        if self._scored:
            (total, _), best = self._scored[0]
            floor = total - _MASK_SET_SLACK * self._beam
            if best.keys in self._fills and self._estimator.of_candidate(best) > total + _OVERESTIMATE:
                # The words that stay carry more style than estimated, so the first of them goes next.
                for masks in wider_mask_sets(self.request, best.masks, self._words)[:1]:
                    if masks in self._unfilled:
                        self._unfilled[masks] = math.inf
        else:
            floor = max(self._unfilled.values(), default=0) - _FIRST_MASK_SET_SLACK * self._beam
        return _take_best(self._unfilled, self._at_once, floor)

    def take_fills(self, masks: MaskSet, candidates: list[Candidate]) -> None:
        estimates = list(map(self._estimator.of_candidate, candidates))
        self._unwidened[masks] = max(estimates, default=-math.inf)
        for estimate, candidate in zip(estimates, candidates, strict=True):
            if candidate.keys not in self._fills or estimate > self._unscored.get(candidate.keys, math.inf):
                self._unscored[candidate.keys], self._fills[candidate.keys] = estimate, candidate

    def next_fills(self) -> list[Candidate]:
        best = max([*self._unscored.values(), *(score.total for score, _ in self._scored[:1])], default=0)
        chosen = _take_best(self._unscored, self._at_once, best - _FILL_SLACK * self._beam)
        return [self._fills[keys] for keys in chosen]

    def take_scores(self, candidate: Candidate, scores: CandidateScores, meaning: float) -> None:
        candidate = candidate._replace(confidence=scores.confidence(self.request.target), scores=scores)
        self._scored.append((self._objective.score(candidate.keys, scores, meaning), candidate))
        self._scored.sort(key=lambda each: -each[0].total)

    def best(self, count: int) -> list[Candidate]:
        """Unscored fills rank behind the rest, so asking for more never changes the best."""
        scored = [candidate for _, candidate in self._scored[:count]]
        return scored + [self._fills[keys] for keys in _take_best(self._unscored, count - len(scored))]

    def _offer(self, mask_sets: Iterable[MaskSet]) -> None:
        for masks in mask_sets:
            if masks not in self._seen:
                self._seen.add(masks)
                self._unfilled[masks] = self._estimator.of_mask_set(masks)


def _take_best(waiting: dict[Key, float], count: int, floor: float = -math.inf) -> list[Key]:
    best = sorted(waiting, key=waiting.__getitem__, reverse=True)[:count]
    taken = [key for key in best if waiting[key] >= floor]
    for key in taken:
        del waiting[key]
    return taken


class GuidedSearch:
    def __init__(
        self, fill: Fill, scorers: Scorers, options: SearchOptions, weights: Weights | None = None
    ) -> None:
        self._fill, self._scorers, self._options = fill, scorers, options
        self._weights, self._features = weights or Weights(), cache(partial(FeatureTable, scorers.statistics))

    def __call__(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        """Each sentence's best candidates. There are none if it has no word that may change."""
        missing = iter(self._scorers.score([request for request in requests if not request.scores]))
        sentences = [self._start(request, request.scores or next(missing)) for request in requests]
        unchanged = sentences
        for _ in range(1 + round(_MOST_EXTRA_ITERATIONS * self._options.strength)):
            mask_sets = [(each, masks) for each in unchanged for masks in each.next_mask_sets()]
            filled = self._fill([(each.request, masks) for each, masks in mask_sets])
            for (each, masks), candidates in zip(mask_sets, filled, strict=True):
                each.take_fills(masks, candidates)
            self._score([(each, candidate) for each in unchanged for candidate in each.next_fills()])
            unchanged = [each for each in unchanged if not each.has_changed]
        return [each.best(self._options.nbest) for each in sentences]

    def _start(self, request: Request, scores: CandidateScores) -> _SentenceSearch:
        features = self._features(request.source, request.target)
        objective = SearchObjective(request, features, self._options.strength, self._weights)
        search = _SentenceSearch(objective, scores, self._options.width)
        if scores.style == request.target and not request.required:  # it may pass better as it is
            search.take_scores(
                request.unchanged(), scores, *self._scorers.meaning.compare([request], [request])
            )
        return search

    def _score(self, fills: Sequence[tuple[_SentenceSearch, Candidate]]) -> None:
        candidates = [candidate for _, candidate in fills]
        meanings = self._scorers.meaning.compare([each.request for each, _ in fills], candidates)
        for (each, candidate), scores, meaning in zip(
            fills, self._scorers.score(candidates), meanings, strict=True
        ):
            each.take_scores(candidate, scores, meaning)
