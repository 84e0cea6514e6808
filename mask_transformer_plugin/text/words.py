"""Splitting text into words that keep their offsets."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTERS = rf"[\w--[{_UNSPACED}]]"
_WORD = regex.compile(
    rf"""
      (?<!\S)['’]\p{{L}}{{1,2}}(?![\w'’])                        # a clitic written apart: 's
    | {_LETTERS}+(?:(?:['’-]|(?<=\d)[.,:](?=\d)){_LETTERS}+)*    # didn't, well-made, 4.50
    | \.{{2,}} | -{{2,}} | `` | ''
    | (?![\s\x1c-\x1f])\X   # any other symbol, or one character of a script without spaces
    """,
    regex.VERBOSE | regex.VERSION1,
)
_PUNCTUATION = regex.compile(r"[\p{P}\p{Sc}\p{Sk}\p{Sm}]+")


class Word(NamedTuple):
    text: str
    start: int
    end: int
    spaced: bool  # whether it opens the sentence or follows a space


def split_words(text: str) -> list[Word]:
    """Split `text` into words and punctuation marks. Only white space is left out."""
    words: list[Word] = []
    previous_end = -1
    for match in _WORD.finditer(text):
        start, end = match.span()
        words.append(Word(match.group(), start, end, start != previous_end))
        previous_end = end
    return words


def would_join(left: str, right: str) -> bool:
    """Whether two texts, with no space between, would share a word."""
    return len(split_words(left + right)) < len(split_words(left)) + len(split_words(right))


def is_punctuation(text: str) -> bool:
    """Emoji are not: they can carry a style."""
    return bool(_PUNCTUATION.fullmatch(text))


def is_symbol(text: str) -> bool:
    """Whether a word is punctuation or an emoji."""
    return not any(map(str.isalnum, text))


def word_keys(words: Iterable[Word]) -> list[str]:
    """The words as the maskers know them, however their case, accents and apostrophes were typed."""
    return [unicodedata.normalize("NFC", word.text.lower().replace("’", "'")) for word in words]
