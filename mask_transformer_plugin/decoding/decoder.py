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

FLAGGED_BELOW = 0.5  # the confidence under which a sentence counts as not transferred
_REQUESTS_AT_ONCE = 1024  # bounds the memory for their candidates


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

    def __call__(self, requests: Sequence[Request], nbest: int = 1) -> list[list[Output]]:
        """Each sentence's outputs, best first. If it may not, or cannot, be changed, it is its own."""
        wanted = [request for request in requests if request.may_change]
        found = iter(self._guide(wanted, nbest) if self._controls.guided else self._decode_plainly(wanted))
        return [(next(found)[:nbest] if each.may_change else []) or [each.unchanged()] for each in requests]

    def with_confidence(self, requests: Sequence[Request], outputs: list[list[Output]]) -> list[list[Output]]:
        """Have the ranker read the outputs that it has not read yet."""
        unread = list(dict.fromkeys(each.keys for own in outputs for each in own if each.confidence is None))
        verdicts = dict(zip(unread, self._preprocessor.ranker.read(unread), strict=True))
        return [
            [
                Output(*each[:-1], verdicts[each.keys].confidence(request.target))
                if each.confidence is None
                else each
                for each in own
            ]
            for request, own in zip(requests, outputs, strict=True)
        ]

    def _guide(self, requests: Sequence[Request], nbest: int) -> list[list[Output]]:
        controls, ranker = self._controls, self._preprocessor.ranker
        search = GuidedSearch(self._filling, ranker, controls.strength, controls.beam, Weights())
        starts = range(0, len(requests), _REQUESTS_AT_ONCE)
        return [
            found for start in starts for found in search(requests[start : start + _REQUESTS_AT_ONCE], nbest)
        ]

    def _decode_plainly(self, requests: Sequence[Request]) -> list[list[Output]]:
        cases = [(request, plain_plan(request, self._controls.strength)) for request in requests]
        free = [index for index, request in enumerate(requests) if not request.by_hand]
        found = self._plain(
            [cases[index][1].apply(requests[index].sentence) for index in free],
            [requests[index].target for index in free],
        )
        outputs: list[list[Output]] = [[] for _ in requests]
        for index, hypotheses in zip(free, found, strict=True):
            request, plan = cases[index]
            for tokens, score in hypotheses:
                if self._obeys(request, keys := self._preprocessor.keys_of(tokens)):
                    outputs[index].append(Output(tokens, keys, plan, score))
        # The Mask Transformer is free to change any word. Marks, or a broken wish, hold it to its masks.
        again = [index for index, each in enumerate(outputs) if not each and cases[index][1].words]
        for index, fills in zip(again, self._filling([cases[index] for index in again]), strict=True):
            outputs[index] = fills
        return outputs

    def _obeys(self, request: Request, keys: tuple[str, ...]) -> bool:
        if not keys or self._controls.writes_banned(request.keys, keys):
            return False
        if not request.kept:
            return True
        runs = groupby(enumerate(request.keys), key=lambda pair: pair[0] in request.kept)
        phrases = [tuple(key for _, key in run) for is_kept, run in runs if is_kept]
        return keeps(keys, chain(*phrases)) and all(starts_of(phrase, keys) for phrase in phrases)


def plain_plan(request: Request, strength: float) -> Plan:
    """The masker's masks at the default strength, half as many at 0, and twice as many at 1."""
    if request.by_hand or not request.may_change:
        return Plan(request.required)
    scores, flags = request.sentence.scores, request.sentence.flags
    if strength == DEFAULT_STRENGTH and not request.kept:
        return Plan(request.required.union([index for index, masked in enumerate(flags) if masked]))
    choices = [
        index
        for index, score in enumerate(scores)
        if (score > 0 or flags[index]) and index not in request.kept
    ]
    choices.sort(key=lambda index: (not flags[index], -scores[index]))
    count = int(sum(flags) * 4 ** (strength - DEFAULT_STRENGTH) + 0.5)
    return Plan(request.required | frozenset(choices[:count]))
