"""Cutting a line into what the generator was trained on: single sentences, no longer than the corpus's."""

from collections.abc import Iterator, Sequence

from .form import ends_sentence
from .words import Word, is_symbol

_LONGEST_ABBREVIATION = 2  # a cut too many costs little; a cut too few can lose a sentence


def split_sentences(text: str, words: Sequence[Word], longest: int) -> Iterator[list[Word]]:
    """Yield the sentences among the `words` of `text`. One of over `longest` words is cut further."""
    start = 0
    for end in range(1, len(words) + 1):
        if (
            end == len(words)
            or _is_boundary(text, words, end)
            or (end - start >= longest and not _is_clitic(words[end]))
        ):
            yield [words[start]._replace(spaced=True), *words[start + 1 : end]]
            start = end


def _is_clitic(word: Word) -> bool:
    return "'" in word.text[:2] and len(word.text) <= 3 and not is_symbol(word.text)


def _is_boundary(text: str, words: Sequence[Word], index: int) -> bool:
    mark, following = words[index - 1], words[index]
    if index < 2 or not ends_sentence(mark.text) or is_symbol(following.text):
        return False
    if mark.text.isascii() and mark.end == following.start:  # example.com; "。" needs no space
        return False
    before = text[words[index - 2].start : mark.start]
    is_short = mark.text == "." and len(before) <= _LONGEST_ABBREVIATION and not before[-1].isspace()
    return not (is_short and (before[0].isupper() or text[following.start].islower()))  # Dr. Wu; vs. them
