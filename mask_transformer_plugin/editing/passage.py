"""One sentence of the user's text: how it is typed, and the parts of it that no edit may touch."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from ..text.form import TextForm
from ..text.marked_spans import Span
from ..text.markup import CONTROL_TOKEN, Kind, find_markup
from ..text.words import Word
from .changes import Change

_TOKEN_LIKE = re.compile(rf"{CONTROL_TOKEN}|▁")
_SPACE = r"[^\S\n\r\v\f\x1c-\x1e\x85\u2028\u2029]"  # within a line
_NOT_SPACE = re.compile(rf"(?:(?!{_SPACE}).)+", re.DOTALL)
_MAY_BE_FIXED = re.compile(r"[<&*_`~\[\]/\\|▁\n\r\v\f\x1c-\x1e\x85\u2028\u2029]|data:")
_KINDS_OF_WORDS = (Kind.LETTER, Kind.MARK)
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_NEARBY = 500  # characters around a sentence that show the user's habits


class Passage:
    def __init__(self, source: str, words: Sequence[Word], form: TextForm) -> None:
        self.source, self.words, self.form = source, words, form
        self.text = source[words[0].start : words[-1].end]
        self.is_cased = self.text != self.text.lower() or (nearby := self._nearby()) != nearby.lower()
        self.has_fixed_parts = may_have_fixed_parts(self.text)

    def typed(self, index: int) -> str:
        _, start, end, _ = self.words[index]
        return self.source[start:end]

    def retyped(self, index: int, text: str) -> Change:
        """A change of one word that leaves its spacing as it is."""
        word, following = self.words[index], self.words[index + 1 : index + 2]
        is_spaced = all(word.end < each.start for each in following)
        return Change(index, index + 1, [word._replace(text=text)], is_spaced)

    def is_tokenised(self) -> bool:
        """Whether it is itself written like a tokenised corpus, as its new words then are too."""
        if self.is_cased and self.form.lowercased:
            return False
        words, clitics = self.words, self.form.clitics
        apart = [
            word.start > words[index].end
            for index, word in enumerate(words[1:])
            if word.text in (".", ",", "!", "?") or word.text in clitics
        ]
        return bool(apart) and all(apart)

    def apostrophe(self) -> str | None:
        nearby = self._nearby()
        match = _APOSTROPHE.search(self.text) or _APOSTROPHE.search(nearby)
        return match[0] if match else "’" if "“" in nearby else None

    def looks_like_token(self, index: int) -> bool:
        """The user's own `<unk>` or `_num_`, which stays whatever the generator makes of it."""
        typed = self.typed(index)
        return typed == self.form.number_placeholder or bool(_TOKEN_LIKE.match(typed))

    def fixed_spans(self, start: int, end: int, first: int, last: int) -> list[Span]:
        """The markup, line breaks and look-alike tokens in `source[start:end]`, by `words[first:last]`."""
        spans = fixed_spans(self.source, self.words[first:last], start, end)
        tokens = [self.words[index] for index in range(first, last) if self.looks_like_token(index)]
        return sorted(spans + [(word.start, word.end) for word in tokens])

    def _nearby(self) -> str:
        return self.source[max(0, self.words[0].start - _NEARBY) : self.words[-1].end + _NEARBY]


def may_have_fixed_parts(text: str) -> bool:
    return bool(_MAY_BE_FIXED.search(text))


def fixed_spans(source: str, words: Sequence[Word], start: int, end: int) -> list[Span]:
    """The markup and line breaks in `source[start:end]`, which holds `words` and no others."""
    markup = find_markup(source)
    first, last = (bisect_left(markup, at, key=lambda each: each.start) for at in (start, end))
    spans = [(each.start, each.end) for each in markup[first:last] if each.kind not in _KINDS_OF_WORDS]
    for before, after in gaps_between(
        sorted([*spans, *((word.start, word.end) for word in words)]), start, end
    ):
        spans += [match.span() for match in _NOT_SPACE.finditer(source, before, after)]
    return sorted(spans)


def gaps_between(spans: list[Span], start: int, end: int) -> list[Span]:
    """What `spans` leave of `start:end`: one gap before each, and one after all. Some are empty."""
    gaps = []
    for before, after in [*spans, (end, end)]:
        gaps.append((start, max(start, before)))
        start = max(start, after)
    return gaps
