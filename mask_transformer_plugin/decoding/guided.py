"""Guided decoding: the likeliest small edits first, and more only where the style has not changed yet."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeVar

from ..ranking.ranker import Ranker, Verdict
from .choice import Chooser, TraitTable, Weights
from .guesses import Guesser
from .hypothesis import Output, Plan, Request
from .plans import first_plans, rank_words, wider_plans

Keys = tuple[str, ...]
Fill = Callable[[Sequence[tuple[Request, Plan]]], list[list[Output]]]
Key = TypeVar("Key")

_MISLED = 15.0  # nats by which a guess must be too high to be overruled
_PLANS_WIDENED = 2  # of a sentence, in each round
# For each unit of the beam, the nats by which a guess may trail the best so far and still be tried.
_FIRST_PLAN_SLACK, _PLAN_SLACK, _FILL_SLACK = 0.8, 0.4, 1.2


class _Candidate(NamedTuple):
    score: float
    has_changed: bool
    output: Output


class _Progress:
    """One sentence's search. Plans and fills wait under their guessed scores."""

    def __init__(self, chooser: Chooser, verdict: Verdict, beam: int) -> None:
        self.request, self._chooser, self._guesser = chooser.request, chooser, Guesser(chooser, verdict)
        self._beam, self._at_once = beam, beam // 2 + 1
        self._words = rank_words(self.request, self._guesser.holds)
        self._seen: set[Plan] = set()
        self._unfilled: dict[Plan, float] = {}
        self._unwidened: dict[Plan, float] = {}  # by their best fill
        self._unread: dict[Keys, float] = {}
        self._fills: dict[Keys, Output] = {}
        self._candidates: list[_Candidate] = []  # best first
        self._offer(first_plans(self.request, self._words))
        if verdict.style == self.request.target and not self.request.required:
            self.take_verdict(self.request.unchanged(), verdict)  # it may pass better as it is

    @property
    def has_changed(self) -> bool:
        return bool(self._candidates) and self._candidates[0].has_changed

    def next_plans(self) -> list[Plan]:
        for plan in _take_best(self._unwidened, _PLANS_WIDENED):
            self._offer(wider_plans(self.request, plan, self._words))
        if self._candidates:
            best = self._candidates[0]
            floor = best.score - _PLAN_SLACK * self._beam
            if best.output.keys in self._fills and self._guesser.fill(best.output) > best.score + _MISLED:
                # The words that stay hold the style more firmly than guessed, so the firmest goes next.
                for plan in wider_plans(self.request, best.output.plan, self._words)[:1]:
                    if plan in self._unfilled:
                        self._unfilled[plan] = math.inf
        else:
            floor = max(self._unfilled.values(), default=0) - _FIRST_PLAN_SLACK * self._beam
        return _take_best(self._unfilled, self._at_once, floor)

    def take_fills(self, plan: Plan, outputs: list[Output]) -> None:
        guesses = list(map(self._guesser.fill, outputs))
        self._unwidened[plan] = max(guesses, default=-math.inf)
        for guess, output in zip(guesses, outputs, strict=True):
            if output.keys not in self._fills or guess > self._unread.get(output.keys, math.inf):
                self._unread[output.keys], self._fills[output.keys] = guess, output

    def next_fills(self) -> list[Output]:
        best = max([*self._unread.values(), *(each.score for each in self._candidates[:1])], default=0)
        chosen = _take_best(self._unread, self._at_once, best - _FILL_SLACK * self._beam)
        return [self._fills[keys] for keys in chosen]

    def take_verdict(self, output: Output, verdict: Verdict) -> None:
        output = Output(*output[:-1], verdict.confidence(self.request.target))
        self._candidates.append(_Candidate(*self._chooser.score(output.keys, verdict), output))
        self._candidates.sort(key=lambda candidate: -candidate.score)

    def outputs(self, count: int) -> list[Output]:
        """Unread fills rank behind the rest, so asking for more never changes the best."""
        read = [candidate.output for candidate in self._candidates[:count]]
        return read + [self._fills[keys] for keys in _take_best(self._unread, count - len(read))]

    def _offer(self, plans: Iterable[Plan]) -> None:
        for plan in plans:
            if plan not in self._seen:
                self._seen.add(plan)
                self._unfilled[plan] = self._guesser.plan(plan)


def _take_best(waiting: dict[Key, float], count: int, floor: float = -math.inf) -> list[Key]:
    best = sorted(waiting, key=waiting.__getitem__, reverse=True)[:count]
    taken = [key for key in best if waiting[key] >= floor]
    for key in taken:
        del waiting[key]
    return taken


def rounds_for(strength: float) -> int:
    return 1 + round(6 * strength)


class GuidedSearch:
    def __init__(self, fill: Fill, ranker: Ranker, strength: float, beam: int, weights: Weights) -> None:
        self._fill, self._ranker, self._strength, self._beam = fill, ranker, strength, beam
        self._weights, self._traits = weights, cache(partial(TraitTable, ranker))

    def __call__(self, requests: Sequence[Request], nbest: int = 1) -> list[list[Output]]:
        """Each sentence's best candidates. There are none if it has no word that may change."""
        verdicts = iter(self._ranker.read([request.keys for request in requests if not request.verdict]))
        sentences = [self._start(request, request.verdict or next(verdicts)) for request in requests]
        unchanged = sentences
        for _ in range(rounds_for(self._strength)):
            plans = [(each, plan) for each in unchanged for plan in each.next_plans()]
            filled = self._fill([(each.request, plan) for each, plan in plans])
            for (each, plan), outputs in zip(plans, filled, strict=True):
                each.take_fills(plan, outputs)
            fills = [(each, output) for each in unchanged for output in each.next_fills()]
            read = self._ranker.read([output.keys for _, output in fills])
            for (each, output), verdict in zip(fills, read, strict=True):
                each.take_verdict(output, verdict)
            unchanged = [each for each in unchanged if not each.has_changed]
        return [each.outputs(nbest) for each in sentences]

    def _start(self, request: Request, verdict: Verdict) -> _Progress:
        traits = self._traits(request.sentence.style, request.target)
        return _Progress(Chooser(request, traits, self._strength, self._weights), verdict, self._beam)
