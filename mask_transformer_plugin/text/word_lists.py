"""The words, phrases and patterns that a user names, and where a text has them."""

from collections.abc import Iterable, Iterator, Sequence

import regex

from ..errors import InputError
from .form import TextForm
from .marked_spans import Span
from .words import Word, word_keys

_SECONDS, _SECONDS_PER_CHARACTER = 2.0, 1e-5  # that a pattern may take for one text


class WordList:
    """Words and phrases are matched in the corpus's form, and /patterns/ in the text as typed."""

    def __init__(self, name: str, entries: Iterable[str], form: TextForm) -> None:
        if isinstance(entries, str):
            raise TypeError(f"{name} must be a list of strings, not one string; pass [{entries!r}]")
        self._name, self._form = name, form
        self.phrases: dict[str, tuple[str, ...]] = {}  # both by the entry as it was given
        self.patterns: dict[str, regex.Pattern[str]] = {}
        for entry in entries:
            if len(entry) > 2 and entry[0] == entry[-1] == "/":
                try:
                    self.patterns[entry] = regex.compile(entry[1:-1])
                except regex.error as error:
                    raise InputError(f"{name}: {entry} is not a regular expression: {error}") from error
            elif words := form.words(entry) or form.splitter.plain(entry):
                self.phrases[entry] = self._keys(entry, words)
            else:
                raise InputError(f"{name}: {entry!r} has no word")

    def __bool__(self) -> bool:
        return bool(self.phrases or self.patterns)

    def find(self, text: str) -> list[Span]:
        return [span for _, span in self._matches(text)] if self else []

    def discard_matched(self, text: str) -> None:
        """Leave only the entries that `text` does not have."""
        for entry in {entry for entry, _ in self._matches(text)}:
            self.phrases.pop(entry, None)
            self.patterns.pop(entry, None)

    def _matches(self, text: str) -> Iterator[tuple[str, Span]]:
        seconds = _SECONDS + _SECONDS_PER_CHARACTER * len(text)
        for entry, pattern in self.patterns.items():
            try:
                spans = [match.span() for match in pattern.finditer(text, timeout=seconds) if match[0]]
            except TimeoutError as error:
                raise InputError(
                    f"{self._name}: {entry} took over {seconds:.0f} seconds on {text[:80]!r}; "
                    "simplify it, and avoid a repeat inside a repeat"
                ) from error
            yield from ((entry, span) for span in spans)
        words = self._form.words(text) if self.phrases else []
        keys = self._keys(text, words)
        for entry, phrase in self.phrases.items():
            for at in starts_of(phrase, keys):
                yield entry, (words[at].start, words[at + len(phrase) - 1].end)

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
