"""Filling a plan's masks with either method, such that every other word stays."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import eq

from ..data.preprocessor import Preprocessor
from ..models.generator import StyleGenerator
from ..models.infiller import Infiller
from .controls import Controls
from .hypothesis import Hypothesis, Output, Plan, Request, Search
from .infill_search import InfillSearch
from .span_search import SpanSearch

_FILLS_IN_PLAIN_DECODING = 8  # so that one is likely to be sound


class Filling:
    def __init__(
        self, generator: StyleGenerator | Infiller, preprocessor: Preprocessor, controls: Controls
    ) -> None:
        self._preprocessor, self._controls = preprocessor, controls
        self._number = (preprocessor.form.number_placeholder or "").lower()
        fills = controls.beam if controls.guided else max(controls.beam, _FILLS_IN_PLAIN_DECODING)
        self._search: Search = (
            InfillSearch(generator, 2 * fills, together=True)  # one pass of the encoder, however many fills
            if isinstance(generator, Infiller)
            else SpanSearch(generator, preprocessor.subwords, fills)
        )

    def __call__(self, cases: Sequence[tuple[Request, Plan]]) -> list[list[Output]]:
        found = self._search(
            [plan.apply(request.sentence) for request, plan in cases],
            [request.target for request, _ in cases],
        )
        filled = []
        for (request, plan), hypotheses in zip(cases, found, strict=True):
            if self._controls.guided and plan.words and not plan.gaps:
                hypotheses = _with_deletion(hypotheses, request, plan)
            unmasked = [key for index, key in enumerate(request.keys) if index not in plan.words]
            filled.append(
                [
                    Output(tokens, keys, plan, score)
                    for tokens, score in hypotheses
                    if self._is_sound(request.keys, unmasked, keys := self._preprocessor.keys_of(tokens))
                ]
            )
        return filled

    def _is_sound(self, source: tuple[str, ...], unmasked: list[str], keys: tuple[str, ...]) -> bool:
        """Subwords can join into a word that nobody wrote, or cling to an unmasked one."""
        return (
            keys not in ((), source)
            and keeps(keys, unmasked)
            and all(map(self._preprocessor.ranker.knows, set(keys).difference(source)))
            and (not self._controls.guided or _stutters(keys) <= _stutters(source))
            and keys.count(self._number) <= source.count(self._number)  # there would be no number to write
            and not self._controls.writes_banned(source, keys)
        )


def _with_deletion(hypotheses: list[Hypothesis], request: Request, plan: Plan) -> list[Hypothesis]:
    """The generator has seldom seen a mask that stands for nothing, but many a style is added words."""
    words = enumerate(request.sentence.words)
    tokens = [token for index, word in words if index not in plan.words for token in word]
    return [*(each for each in hypotheses if each.tokens != tokens), Hypothesis(tokens, -math.inf)]


def _stutters(keys: tuple[str, ...]) -> int:
    """Words said twice running, and pairs of words said again, as a generator does that loses its place."""
    return sum(map(eq, keys, keys[1:])) + len(keys) - len(set(pairwise(keys)))


def keeps(output: Iterable[str], words: Iterable[str]) -> bool:
    """Whether the output has all the words, in their order."""
    rest = iter(output)
    return all(word in rest for word in words)
