"""Filling a plan's masks with either method, such that every other word stays."""

from collections.abc import Iterable, Sequence

from ..data.preprocessor import Preprocessor
from ..models.generator import StyleGenerator
from ..models.infiller import Infiller
from .controls import Controls
from .hypothesis import Output, Plan, Request, Search
from .infill_search import InfillSearch
from .span_search import SpanSearch

_FILLS = 8  # for each plan

Fill = tuple[tuple[str, ...], Output]  # with its words


class Filling:
    def __init__(
        self, generator: StyleGenerator | Infiller, preprocessor: Preprocessor, controls: Controls
    ) -> None:
        self._preprocessor, self._controls = preprocessor, controls
        self._search: Search = (
            InfillSearch(generator, _FILLS, together=True)  # one pass of the encoder for each plan
            if isinstance(generator, Infiller)
            else SpanSearch(generator, preprocessor.subwords, _FILLS)
        )

    def __call__(self, cases: Sequence[tuple[Request, Plan]]) -> list[list[Fill]]:
        found = self._search(
            [plan.apply(request.sentence) for request, plan in cases],
            [request.target for request, _ in cases],
        )
        filled = []
        for (request, plan), hypotheses in zip(cases, found, strict=True):
            fills = [
                (self._preprocessor.keys_of(tokens), Output(tokens, plan, score))
                for tokens, score in hypotheses
            ]
            filled.append([(keys, output) for keys, output in fills if self._is_sound(request, plan, keys)])
        return filled

    def _is_sound(self, request: Request, plan: Plan, keys: tuple[str, ...]) -> bool:
        """Subwords can join into a word that nobody wrote, or cling to an unmasked one."""
        ranker, number = self._preprocessor.ranker, (self._preprocessor.form.number_placeholder or "").lower()
        return (
            keys not in ((), request.keys)
            and keeps(keys, (key for index, key in enumerate(request.keys) if index not in plan.words))
            and all(key in request.keys or ranker.knows(key) for key in keys)
            and keys.count(number) <= request.keys.count(number)  # there would be no number to write
            and not self._controls.writes_banned(request.keys, keys)
        )


def keeps(output: Iterable[str], words: Iterable[str]) -> bool:
    """Whether the output has all the words, in their order."""
    rest = iter(output)
    return all(word in rest for word in words)
