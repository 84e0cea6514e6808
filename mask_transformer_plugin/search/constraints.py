"""What a rewrite must keep, mask and avoid: the user's lists and marked spans, and protected tokens."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from ..data.preprocessor import Analyser
from ..errors import InputError
from ..masking.masker import WordMasks
from ..text import english
from ..text.marked_spans import Span, take_marked_spans
from ..text.word_lists import WordList
from ..text.words import Word, is_punctuation
from .candidates import Request

_ADDRESS = regex.compile(
    r"""
      (?<!\S) \S*? (?: :// | www\. | @ | \# ) \w\S*
    | (?<![\w.-]) [\w-]+ (?: \.[\w-]+ )* \.
      (?: (?i:com|org|net|info|edu|gov)\b | [a-z]{2}\b | [a-z]+(?=/) ) (?: /\S* )?
    """,
    regex.VERBOSE,
)
_MAY_HAVE_ADDRESS = re.compile(r"[@#]|://|\.\w")
_RARE = -9.0  # the log of a word's share of the corpus: about one in 8,000
_NO_STYLE = 1.0  # the log of how much commoner it is in the source style than in the target


class Matches(NamedTuple):
    """Where the constraints apply in one text."""

    text: str  # without the brackets of its marked spans
    kept: Sequence[Span]
    added: Sequence[Span]
    banned: Sequence[Span]
    addresses: Sequence[Span]
    marked: Sequence[Span]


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
        # A small corpus may show too few articles for its form to tell.
        share = math.exp(max(analyser.scorers.statistics.log_frequencies(english.COMMONEST_WORD)))
        is_common = (
            analyser.scorers.statistics.knows(english.COMMONEST_WORD) and share > english.COMMONEST_WORD_SHARE
        )
        self._is_english = analyser.form.is_english or is_common
        self._keep, self._add, self._ban = (
            WordList(name, entries, analyser.form)
            for name, entries in [("keep", keep), ("add", add), ("ban", ban)]
        )
        if self._ban.patterns:
            raise InputError(
                f"ban takes words and phrases, not a pattern such as /{self._ban.patterns[0].pattern}/"
            )

    def __bool__(self) -> bool:
        """Whether the user gave any."""
        return any((self._keep, self._add, self._ban, self._marked))

    def find(self, text: str, *, is_typed: bool = True) -> Matches:
        """In a whole text, since a match may cross a sentence's end. Only typed text has marked spans."""
        text, marked = take_marked_spans(text) if self._marked and is_typed else (text, [])
        addresses = (
            [match.span() for match in _ADDRESS.finditer(text)] if _MAY_HAVE_ADDRESS.search(text) else []
        )
        lists = (self._keep.find(text), self._add.find(text), self._ban.find(text), addresses, marked)
        return Matches(text, *map(_merged, lists))

    def apply(self, request: Request, matches: Matches, *, guided: bool, protect: bool = True) -> Request:
        """Marked spans win over `keep`, and that over the rest. Addresses are kept even without `protect`."""
        words, keys, masks = request.words, request.keys, request.masks
        marked = _covered(words, matches.marked)
        kept = _covered(words, matches.kept) - marked
        required = marked if matches.marked else _covered(words, matches.added) - kept
        if banned := _covered(words, matches.banned):
            masks = WordMasks(
                [0.0 if index in banned else score for index, score in enumerate(masks.scores)],
                [masked and index not in banned for index, masked in enumerate(masks.flags)],
            )
        protected: Iterable[int]
        if not protect:
            protected = ()
        elif guided:
            protected = self._protected_tokens(request)
        else:  # the masker's choice stands, but the network may not garble what it has never seen
            knows = self._analyser.scorers.statistics.knows
            protected = (index for index, key in enumerate(keys) if not (knows(key) or masks.flags[index]))
        endings = self._analyser.form.clitics
        return request._replace(
            masks=masks,
            kept=kept | _covered(words, matches.addresses).union(protected) - required,
            required=required,
            by_hand=bool(matches.marked),
            clitics=frozenset(at for at, key in enumerate(keys) if "'" in key and at and key in endings),
            banned=self._ban.phrases,
        )

    def _protected_tokens(self, request: Request) -> Iterator[int]:
        """Numbers, and those names and rare words that carry no style."""
        analyser, source, target = self._analyser, request.source, request.target
        form, statistics = analyser.form, analyser.scorers.statistics
        markers = analyser.masker.dictionary.word_scores(request.keys, analyser.styles[source])
        for index, (word, key) in enumerate(zip(request.words, request.keys, strict=True)):
            typed, frequencies = request.document[word.start : word.end], statistics.log_frequencies(key)
            is_number = not typed.isalpha() and (
                typed == form.number_placeholder or any(map(str.isdigit, typed))
            )
            is_name = index > 0 and self._is_english and english.looks_like_name(typed)
            is_rare = max(frequencies) < _RARE or not statistics.knows(key)
            has_style = markers[index] or frequencies[source] - frequencies[target] > _NO_STYLE
            if is_number or ((is_name or is_rare) and not has_style and not is_punctuation(key)):
                yield index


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
