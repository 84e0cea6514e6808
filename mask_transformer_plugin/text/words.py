"""Splitting text into words that keep their offsets."""

import sys
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import regex

from .markup import CONTROL_TOKEN, Kind, Markup, find_markup, spelt

CACHED_WORDS = 1 << 14  # enough for nearly all of a text, and few enough that memory soon stops growing
_LONGEST_CACHED = 40  # characters between two spaces; more are a clause of a script without spaces

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTERS = rf"[\w--[{_UNSPACED}]]"
_WORD = regex.compile(
    rf"""
      ^['’]\p{{L}}{{1,2}}(?![\w'’])                              # a clitic written apart: 's
    | {_LETTERS}+(?:(?:['’-]|(?<=\d)[.,:](?=\d)){_LETTERS}+)*    # didn't, well-made, 4.50
    | \.{{2,}} | -{{2,}} | `` | '' | {CONTROL_TOKEN}
    | \p{{Regional_Indicator}}{{2}}                                # a flag; \X is slow on a row of them
    | \X   # any other symbol, or one character of a script without spaces
    """,
    regex.VERBOSE | regex.VERSION1,
)
_LETTER = regex.compile(_LETTERS, regex.VERSION1)
_UNSPACED_CHARACTER = regex.compile(rf"[{_UNSPACED}\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]")
_PUNCTUATION = regex.compile(r"[\p{P}\p{Sc}\p{Sk}\p{Sm}]+")


class Word(NamedTuple):
    text: str
    start: int
    end: int
    spaced: bool  # whether it opens the sentence or follows a space


_new: Any = tuple.__new__  # twice as fast as Word(), in the loop that all text goes through


def split_chunk(chunk: str) -> list[Word]:
    """The words of a text that has no white space and no markup."""
    return [Word(match[0], match.start(), match.end(), not match.start()) for match in _WORD.finditer(chunk)]


class WordSplitter:
    """Splits text at white space and around markup, and the rest by `split`, whose answers it keeps."""

    def __init__(self, split: Callable[[str], list[Word]]) -> None:
        self._split, self._cached = split, lru_cache(CACHED_WORDS)(split)

    def __call__(self, text: str) -> list[Word]:
        if not (markup := find_markup(text)):
            return self.plain(text)
        visible, starts, ends = _visible(text, markup)
        return [Word(word, starts[a], ends[b - 1], spaced) for word, a, b, spaced in self.plain(visible)]

    def plain(self, text: str) -> list[Word]:
        """Take nothing for markup."""
        words: list[Word] = []
        at = 0
        for chunk in text.split():
            at, size = text.find(chunk, at), len(chunk)
            for word, start, end, spaced in (self._split if size > _LONGEST_CACHED else self._cached)(chunk):
                words.append(_new(Word, (word, at + start, at + end, spaced)))
            at += size
        return words


_SPLITTER = WordSplitter(split_chunk)


def split_words(text: str) -> list[Word]:
    """Split `text` into words and punctuation marks. Only white space and markup are left out."""
    return _SPLITTER(text)


def plain_words(text: str) -> list[Word]:
    """Like `split_words`, but taking nothing for markup."""
    return _SPLITTER.plain(text)


def join_words(words: Iterable[Word]) -> str:
    return "".join([" " * word.spaced + word.text for word in words]).removeprefix(" ")


def typed_text(text: str, words: Sequence[Word]) -> str:
    """The stretch of `text` that holds `words` as a reader sees it: without markup, with single spaces."""
    if not words:
        return ""
    start, end = words[0].start, words[-1].end
    everywhere = find_markup(text)
    first, last = (bisect_left(everywhere, at, key=lambda each: each.start) for at in (start, end))
    if markup := everywhere[first:last]:
        shifted = [Markup(each.start - start, each.end - start, each.kind) for each in markup]
        return " ".join(_visible(text[start:end], shifted)[0].split())
    return " ".join(text[start:end].split())


def _visible(text: str, markup: Sequence[Markup]) -> tuple[str, list[int], list[int]]:
    """The text as a reader sees it, and where each of its characters starts and ends in `text`."""
    characters: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    position, parted = 0, False
    for start, end, kind in [*markup, Markup(len(text), len(text), Kind.OTHER)]:
        if kind is Kind.MARK:
            continue
        letters = spelt(text[start:end]) if kind is Kind.LETTER else ""
        shown = [(text[at], at, at + 1) for at in range(position, start)]
        shown += [(character, start, end) for character in letters]
        if shown and parted and characters and _LETTER.match(characters[-1]) and _LETTER.match(shown[0][0]):
            shown.insert(0, (" ", position, position))
        # One inline tag may stand inside a word. Any other markup parts two words.
        parted = kind is not Kind.LETTER and (kind is not Kind.INLINE or not shown)
        if kind is Kind.BLOCK:
            shown.append((" ", start, end))
        for character, first, last in shown:
            characters.append(character)
            starts.append(first)
            ends.append(last)
        position = end
    return "".join(characters), starts, ends


def would_join(left: str, right: str) -> bool:
    """Whether two texts, with no space between, would share a word."""
    split = _SPLITTER.plain
    return len(split(left + right)) < len(split(left)) + len(split(right))


@lru_cache(CACHED_WORDS)
def is_unspaced(character: str) -> bool:
    """Whether it belongs to a script that puts no spaces between words."""
    return bool(_UNSPACED_CHARACTER.match(character))


@lru_cache(CACHED_WORDS)
def is_punctuation(text: str) -> bool:
    """Emoji are not: they can carry a style."""
    return bool(_PUNCTUATION.fullmatch(text))


@lru_cache(CACHED_WORDS)
def is_symbol(text: str) -> bool:
    """Whether a word is punctuation or an emoji."""
    return not any(map(str.isalnum, text))


@lru_cache(CACHED_WORDS)
def word_key(text: str) -> str:
    """A word as the maskers know it, however its case, accents and apostrophes were typed."""
    return unicodedata.normalize("NFC", text.lower().replace("’", "'"))


def word_keys(words: Iterable[Word]) -> list[str]:
    return [word_key(word.text) for word in words]


def keys_of_lines(lines: Iterable[str]) -> list[tuple[str, ...]]:
    """For a whole corpus, so each distinct key is held in memory once."""
    return [tuple(map(sys.intern, word_keys(split_words(line)))) for line in lines]
