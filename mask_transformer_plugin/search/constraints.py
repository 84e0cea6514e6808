"""What a rewrite must keep, mask and avoid: the user's lists and marked spans, and protected tokens."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..data.preprocessor import Analyser
from ..errors import InputError
from ..masking.masker import WordMasks
from ..text.marked_spans import Span, take_marked_spans
from ..text.word_lists import WordList
from ..text.words import Word
from .candidates import Request
from .protection import Protection

logger = logging.getLogger(__name__)


class Matches(NamedTuple):
    """Where the constraints apply in one text."""

    text: str  # without the brackets of its marked spans
    kept: Sequence[Span]
    added: Sequence[Span]
    banned: Sequence[Span]
    addresses: Sequence[Span]
    marked: Sequence[Span]
    is_typed: bool = True  # and not a sentence of a prepared folder


class Constraints:
    def __init__(
        self,
        analyser: Analyser,
        *,
        keep: Iterable[str] = (),
        add: Iterable[str] = (),
        ban: Iterable[str] = (),
        marked: bool = False,
    ) -> None:
        self._analyser, self._marked = analyser, marked
        self._protection = Protection(analyser)
        self._keep, self._add, self._ban = (
            WordList(name, entries, analyser.form)
            for name, entries in [("keep", keep), ("add", add), ("ban", ban)]
        )
        if self._ban.patterns:
            raise InputError(f"ban takes words and phrases, not a pattern such as {min(self._ban.patterns)}")

    def __bool__(self) -> bool:
        """Whether the user gave any."""
        return any((self._keep, self._add, self._ban, self._marked))

    def find(self, text: str, *, is_typed: bool = True) -> Matches:
        """In a whole text, since a match may cross a sentence's end. Only typed text has marked spans."""
        text, marked = take_marked_spans(text) if self._marked and is_typed else (text, [])
        addresses = self._protection.addresses(text)
        kept, added, banned = (_merged(each.find(text)) for each in (self._keep, self._add, self._ban))
        return Matches(text, kept, added, banned, _merged(addresses), _merged(marked), is_typed)

    def apply(self, request: Request, matches: Matches, *, guided: bool, protect: bool = True) -> Request:
        """Marked spans win over `keep`, and that over the rest.

        Addresses, names, dates and amounts are always kept. `protect` adds rare words and ratings.
        """
        words, keys, masks = request.words, request.keys, request.masks
        marked = _covered(words, matches.marked)
        kept = _covered(words, matches.kept) - marked
        required = marked if matches.marked else _covered(words, matches.added) - kept
        if banned := _covered(words, matches.banned):
            masks = WordMasks(
                [0.0 if index in banned else score for index, score in enumerate(masks.scores)],
                [masked and index not in banned for index, masked in enumerate(masks.flags)],
            )
        protected: set[int] = set()
        if guided or matches.is_typed:  # plain decoding of a prepared folder is the papers' own
            protected = self._protection.facts(request, with_ratings=protect)
        if protect and guided:
            protected.update(self._protection.without_style(request))
        elif protect:  # the masker's choice stands, but the network may not garble what it has never seen
            knows = self._analyser.scorers.statistics.knows
            protected.update(at for at, key in enumerate(keys) if not (knows(key) or masks.flags[at]))
        endings = self._analyser.form.clitics
        return request._replace(
            masks=masks,
            kept=kept | _covered(words, matches.addresses).union(protected) - required,
            required=required,
            by_hand=bool(matches.marked),
            clitics=frozenset(at for at, key in enumerate(keys) if "'" in key and at and key in endings),
            banned=list(self._ban.phrases.values()),
        )


class UnmatchedEntries:
    """The user's words and patterns that no text has had so far. Most are typing errors."""

    def __init__(self, analyser: Analyser, options: Mapping[str, Any]) -> None:
        """`options` are those of `transfer`."""
        self._marked = options.get("marked", False)
        self._lists = {
            name: WordList(name, options.get(name, ()), analyser.form) for name in ("keep", "add", "ban")
        }

    def see(self, text: str) -> None:
        for entries in filter(None, self._lists.values()):
            entries.discard_matched(take_marked_spans(text)[0] if self._marked else text)

    def warn(self) -> None:
        for name, entries in self._lists.items():
            effect = ", though it was still never written" if name == "ban" else ""
            for entry in [*entries.phrases, *entries.patterns]:
                logger.warning('--%s "%s" matched nothing in the input%s', name, entry, effect)


def _merged(spans: Sequence[Span]) -> list[Span]:
    """In order and without overlaps, so that they can be searched."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _covered(words: Sequence[Word], spans: Sequence[Span]) -> frozenset[int]:
    if not spans:
        return frozenset()
    before_end = (bisect_left(spans, (word.end,)) for word in words)  # how many start before each word ends
    return frozenset(
        index for index, count in enumerate(before_end) if count and spans[count - 1][1] > words[index].start
    )
