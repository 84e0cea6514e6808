"""What a reader takes for one word, though it is split into several: U.K., AT&T, N/A, f**k, don`t."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from .words import Word

_CASED = r"[\p{Lu}\p{Ll}]"
_COMPOUND = regex.compile(
    rf"""
    (?<![\p{{Lu}}\p{{Ll}}\d*$@&.]) (?:
        (?P<abbreviation>
            (?: {_CASED} | \p{{Lu}}\p{{Ll}} ) (?: \.{_CASED} )+ (?![\p{{L}}\d]) \.?+ (?<!\p{{Ll}}{{2}}\.I)
          | (?<!/) {_CASED} / {_CASED} (?!/)
          | \p{{Lu}}+ (?: &\p{{Lu}}+ )+
        )
      | {_CASED}+ (?: (?: \*+ | [$@#%`]+ ) {_CASED}+ )+
      | {_CASED}{{1,4}} (?: \*{{2,}} | \${{2}} )
      | {_CASED}{{1,2}} !\p{{Ll}}+
    ) (?![\p{{Lu}}\p{{Ll}}\d])
    """,
    regex.VERBOSE,
)
_SIGN = re.compile(r"[./&*$@#%`!][^\s\d.!]")
_DISGUISED = regex.compile(
    r"(?=(?:\d*\p{L}){3})\p{L}\p{Ll}*(?:[013457]{1,2}\p{Ll}+)+|\p{Lu}+[013]\p{Lu}+(?<=\w{4})"
)


class Compound(NamedTuple):
    words: range
    is_abbreviation: bool


def find_compounds(text: str, words: Sequence[Word]) -> Iterator[Compound]:
    """Among `words`, a sentence of `text`. A full stop that ends the sentence is no part of one."""
    if not words or not _SIGN.search(text, words[0].start, words[-1].end):
        return
    for match in _COMPOUND.finditer(text, words[0].start, words[-1].end):
        inside = [
            at for at, word in enumerate(words) if word.start < match.end() and match.start() < word.end
        ]
        if inside[-1:] == [len(words) - 1] and words[-1].text == ".":
            inside.pop()
        if len(inside) > 1 and all(words[at - 1].end == words[at].start for at in inside[1:]):
            yield Compound(range(inside[0], inside[-1] + 1), bool(match["abbreviation"]))


def is_disguised(word: str) -> bool:
    """Whether digits stand for letters, as in "sh1t" but not in "mp3" or "221B"."""
    return not word.isalpha() and bool(_DISGUISED.fullmatch(word))
