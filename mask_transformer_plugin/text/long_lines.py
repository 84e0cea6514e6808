"""Cutting a line that is longer than any sentence the model has seen."""

from collections.abc import Iterator, Sequence

from .form import ends_sentence
from .words import Word


def cut_to_fit(words: Sequence[Word], longest: int) -> Iterator[list[Word]]:
    """Yield runs of at most `longest` words, each up to a sentence's end where one is within reach."""
    start = 0
    while start < len(words):
        end = start + longest
        if end < len(words):
            places = range(start + 1, end + 1)
            ends = [
                i for i in places if ends_sentence(words[i - 1].text) and not ends_sentence(words[i].text)
            ]
            end = min(ends, default=max((i for i in places if words[i].spaced), default=end))
        yield [words[start]._replace(spaced=True), *words[start + 1 : end]]
        start = end
