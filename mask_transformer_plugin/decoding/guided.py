"""Guided decoding: the smallest edits first, and wider masks only where the style has not changed yet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ranking.ranker import Ranker
from .choice import Chooser, Weights
from .filling import Filling
from .hypothesis import Output, Plan, Request
from .plans import first_plans, rank_words, wider_plans

_PLANS_WIDENED = 2  # of a sentence, in each round


class _Candidate(NamedTuple):
    score: float
    has_changed: bool
    output: Output


@dataclass
class _Progress:
    request: Request
    plans: list[Plan] = field(default_factory=list)  # this round's
    tried: dict[Plan, float] = field(default_factory=dict)  # each plan's best score
    candidates: dict[tuple[str, ...], _Candidate] = field(default_factory=dict)  # by their words

    def ranked(self) -> list[_Candidate]:
        return sorted(self.candidates.values(), key=lambda candidate: -candidate.score)


def rounds_for(strength: float) -> int:
    return 1 + round(6 * strength)


class GuidedSearch:
    def __init__(
        self, filling: Filling, ranker: Ranker, strength: float, beam: int, weights: Weights
    ) -> None:
        self._filling, self._ranker, self._strength = filling, ranker, strength
        self._chooser = Chooser(ranker, strength, weights)

    def __call__(self, requests: Sequence[Request], nbest: int = 1) -> list[list[Output]]:
        """Each sentence's candidates, best first. There are none if it has no word that may change."""
        sentences = list(map(_Progress, requests))
        ranked = rank_words(self._ranker.classifier, [(request, Plan()) for request in requests])
        for progress, words in zip(sentences, ranked, strict=True):
            progress.plans = first_plans(progress.request, words)
        self._try_plans(sentences)
        unchanged = sentences
        for _ in range(rounds_for(self._strength) - 1):
            unchanged = [
                progress for progress in unchanged if progress.plans and not self._has_changed(progress)
            ]
            self._widen(unchanged)
            self._try_plans(unchanged)
        return [[candidate.output for candidate in progress.ranked()] for progress in sentences]

    def _has_changed(self, progress: _Progress) -> bool:
        return any(best.has_changed for best in progress.ranked()[:1])

    def _widen(self, sentences: list[_Progress]) -> None:
        cases = [
            (progress, plan)
            for progress in sentences
            for plan in sorted(progress.plans, key=lambda plan: -progress.tried[plan])[:_PLANS_WIDENED]
        ]
        ranked = rank_words(self._ranker.classifier, [(progress.request, plan) for progress, plan in cases])
        for progress in sentences:
            progress.plans = []
        for (progress, plan), words in zip(cases, ranked, strict=True):
            for wider in wider_plans(progress.request, plan, words):
                if wider not in progress.tried and wider not in progress.plans:
                    progress.plans.append(wider)

    def _try_plans(self, sentences: list[_Progress]) -> None:
        fills = list(self._fills(sentences))
        distinct = list(dict.fromkeys(keys for _, keys, _ in fills))
        verdicts = dict(zip(distinct, self._ranker.read(distinct), strict=True))
        for progress, keys, output in fills:
            request, verdict = progress.request, verdicts[keys]
            score, has_changed = self._chooser.score(request, keys, verdict)
            progress.tried[output.plan] = max(progress.tried[output.plan], score)
            if keys not in progress.candidates:  # the first plan to find it has the fewest masks
                output = output._replace(confidence=verdict.confidence(request.target))
                progress.candidates[keys] = _Candidate(score, has_changed, output)

    def _fills(self, sentences: list[_Progress]) -> Iterator[tuple[_Progress, tuple[str, ...], Output]]:
        cases = [(progress, plan) for progress in sentences for plan in progress.plans]
        filled = self._filling([(progress.request, plan) for progress, plan in cases])
        for (progress, plan), found in zip(cases, filled, strict=True):
            progress.tried[plan] = float("-inf")
            for output in found:
                yield progress, output.keys, output
