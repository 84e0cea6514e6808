"""The words, phrases and patterns that a user names, and where a text has them."""

import re
from collections.abc import Iterable, Sequence

from ..errors import InputError
from .form import TextForm
from .marked_spans import Span
from .words import Word, word_keys


class WordList:
    """Words and phrases are matched in the corpus's form, and /patterns/ in the text as typed."""

    def __init__(self, name: str, entries: Iterable[str], form: TextForm) -> None:
        if isinstance(entries, str):
            raise TypeError(f"{name} must be a list of strings, not one string; pass [{entries!r}]")
        self._form = form
        self.phrases: list[tuple[str, ...]] = []
        self.patterns: list[re.Pattern[str]] = []
        for entry in entries:
            if len(entry) > 2 and entry[0] == entry[-1] == "/":
                try:
                    self.patterns.append(re.compile(entry[1:-1]))
                except re.error as error:
                    raise InputError(f"{name}: {entry} is not a regular expression: {error}") from error
            elif words := form.words(entry):
                self.phrases.append(self._keys(entry, words))
            else:
                raise InputError(f"{name}: {entry!r} has no word")

    def __bool__(self) -> bool:
        return bool(self.phrases or self.patterns)

    def find(self, text: str) -> list[Span]:
        if not self:
            return []
        spans = [match.span() for pattern in self.patterns for match in pattern.finditer(text) if match[0]]
        words = self._form.words(text) if self.phrases else []
        keys = self._keys(text, words)
        for phrase in self.phrases:
            spans += [(words[at].start, words[at + len(phrase) - 1].end) for at in starts_of(phrase, keys)]
        return spans

    def _keys(self, text: str, words: Sequence[Word]) -> tuple[str, ...]:
        """A number stays itself, or naming one would name them all."""
        placeholder = self._form.number_placeholder
        return tuple(
            word_keys(
                word._replace(text=text[word.start : word.end]) if word.text == placeholder else word
                for word in words
            )
        )


def starts_of(phrase: tuple[str, ...], keys: tuple[str, ...]) -> list[int]:
    return [at for at, key in enumerate(keys) if key == phrase[0] and keys[at : at + len(phrase)] == phrase]
