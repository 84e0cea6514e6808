"""Plain or guided decoding under the user's controls. The command, the API and fairseq all come here."""

from collections.abc import Sequence
from itertools import chain, groupby

from ..data.preprocessor import Preprocessor
from ..models.generator import StyleGenerator
from ..models.infiller import Infiller
from ..text.word_lists import starts_of
from .choice import Weights
from .controls import DEFAULT_STRENGTH, Controls
from .filling import Filling, keeps
from .guided import GuidedSearch
from .hypothesis import Output, Plan, Request, Search

_REQUESTS_AT_ONCE = 256  # bounds the memory for their candidates


class Decoder:
    def __init__(
        self,
        generator: StyleGenerator | Infiller,
        preprocessor: Preprocessor,
        controls: Controls,
        plain: Search,
    ) -> None:
        self._preprocessor, self._controls, self._plain = preprocessor, controls, plain
        self._filling = Filling(generator, preprocessor, controls)
        self._guided = GuidedSearch(self._filling, preprocessor.ranker, controls.strength, Weights())

    def __call__(self, requests: Sequence[Request]) -> list[list[Output]]:
        """Each sentence's outputs, best first. It has none if it may not, or cannot, be changed."""
        if not self._controls.guided:
            return self._decode_plainly(requests)
        starts = range(0, len(requests), _REQUESTS_AT_ONCE)
        return [
            found for start in starts for found in self._guided(requests[start : start + _REQUESTS_AT_ONCE])
        ]

    def _decode_plainly(self, requests: Sequence[Request]) -> list[list[Output]]:
        cases = [(request, plain_plan(request, self._controls.strength)) for request in requests]
        found = self._plain(
            [plan.apply(request.sentence) for request, plan in cases],
            [request.target for request in requests],
        )
        outputs = [
            [Output(tokens, plan, score) for tokens, score in hypotheses if self._obeys(request, tokens)]
            for (request, plan), hypotheses in zip(cases, found, strict=True)
        ]
        # The Mask Transformer is free to change any word. Marks, or a broken wish, hold it to its masks.
        again = [index for index, each in enumerate(outputs) if not each and cases[index][1].words]
        for index, fills in zip(again, self._filling([cases[index] for index in again]), strict=True):
            outputs[index] = [output for _, output in fills]
        return outputs

    def _obeys(self, request: Request, tokens: list[int]) -> bool:
        keys = self._preprocessor.keys_of(tokens)
        runs = groupby(enumerate(request.keys), key=lambda pair: pair[0] in request.kept)
        phrases = [tuple(key for _, key in run) for is_kept, run in runs if is_kept]
        return (
            bool(keys)
            and not request.by_hand
            and keeps(keys, chain(*phrases))
            and all(starts_of(phrase, keys) for phrase in phrases)
            and not self._controls.writes_banned(request.keys, keys)
        )


def plain_plan(request: Request, strength: float) -> Plan:
    """The masker's masks at the default strength, half as many at 0, and twice as many at 1."""
    if request.by_hand:
        return Plan(request.required)
    scores, flags = request.sentence.scores, request.sentence.flags
    choices = [
        index
        for index, score in enumerate(scores)
        if (score > 0 or flags[index]) and index not in request.kept
    ]
    choices.sort(key=lambda index: (not flags[index], -scores[index]))
    count = int(sum(flags) * 4 ** (strength - DEFAULT_STRENGTH) + 0.5)
    return Plan(request.required | frozenset(choices[:count]))
