"""Turning the generator's output into edits of the user's own text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from os.path import commonprefix

import regex

from ..text.form import TextForm
from ..text.subwords import MASK_TEXT
from ..text.words import Word, is_symbol, split_words

_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}%…]+")
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}\p{Sc}¿¡]")


@dataclass(frozen=True)
class Edit:
    """`source[start:end]`, which is `old`, became `new`."""

    start: int
    end: int
    old: str
    new: str


def apply_edits(source: str, edits: Iterable[Edit]) -> str:
    parts, position = [], 0
    for edit in edits:
        parts += [source[position : edit.start], edit.new]
        position = edit.end
    return "".join([*parts, source[position:]])


def mask_edits(source: str, words: Sequence[Word], flags: Sequence[bool]) -> list[Edit]:
    """One mask for each run of flagged words, as the generator sees them."""
    edits = []
    for masked, pairs in groupby(zip(words, flags, strict=True), key=lambda pair: pair[1]):
        if masked:
            run = [word for word, _ in pairs]
            edits.append(Edit(run[0].start, run[-1].end, source[run[0].start : run[-1].end], MASK_TEXT))
    return edits


def output_edits(source: str, words: Sequence[Word], output: str, form: TextForm) -> list[Edit]:
    """The edits that make `words`, a sentence of `source` in the corpus's form, say `output`."""
    return _Splicer(source, words, form).edits(split_words(output)) if words else []


class _Splicer:
    def __init__(self, source: str, words: Sequence[Word], form: TextForm) -> None:
        self.source, self.words, self.form = source, words, form
        # Text that is itself written like a tokenised corpus gets its new words written that way too.
        tokenised = any(self._clings(word.text) and word.start > left.end for left, word in pairwise(words))
        self.rejoin = bool(form.detached) and not tokenised
        self.capitalised = form.lowercased and self._typed(words[0])[0].isupper()

    def edits(self, output: list[Word]) -> list[Edit]:
        matcher = SequenceMatcher(
            None, [w.text for w in self.words], [w.text for w in output], autojunk=False
        )
        edits = []
        for kind, first, last, new_first, new_last in matcher.get_opcodes():
            if kind != "equal":
                new = self._with_numbers(output[new_first:new_last], self.words[first:last])
                following = output[new_last] if last < len(self.words) else None
                edits.append(self._edit(first, last, new, following))
        return [edit for edit in edits if edit.old != edit.new]

    def _edit(self, first: int, last: int, new: list[Word], following: Word | None) -> Edit:
        """Replace `words[first:last]`, and the spaces around them, by `new`; then trim what is unchanged."""
        words = self.words
        start = words[first - 1].end if first else words[0].start
        end = words[last].start if following else words[-1].end
        gaps = (
            self.source[start : words[first].start] if first < len(words) else "",
            self.source[words[last - 1].end : end] if last else "",
        )
        shouted = self.source[start:end].isupper() and len(self.source[start:end].strip()) > 1
        text, left = "", words[first - 1].text if first else None
        for word in new:
            if left is not None and self._spaced(left, word):
                text += " " if text else gaps[0] or " "
            text += word.text.upper() if shouted and self.form.lowercased else word.text
            left = word.text
        if following and left is not None:
            # A mark that the user attached stays attached.
            attached = last > 0 and not gaps[1] and is_symbol(following.text)
            text += (gaps[1] or " ") if self._spaced(left, following) and not attached else ""

        if first == 0 and self.capitalised:
            if following and not (new and last):  # the capital moves to or from the first word that stays
                typed = self._typed(words[last])
                text += typed[0] if last or typed.isupper() else typed[0].lower()
                end += 1
            text = text[:1].upper() + text[1:]
        return self._trimmed(start, end, text)

    def _trimmed(self, start: int, end: int, new: str) -> Edit:
        old = self.source[start:end]
        shared = commonprefix([old, new])
        lead = len(shared) - len(shared.lstrip())
        shared = commonprefix([old[lead:][::-1], new[lead:][::-1]])
        trail = len(shared) - len(shared.lstrip())
        return Edit(start + lead, end - trail, old[lead : len(old) - trail], new[lead : len(new) - trail])

    def _with_numbers(self, new: Sequence[Word], old: Sequence[Word]) -> list[Word]:
        """A placeholder takes a number that it replaces. With none, it is left out of text that has none."""
        placeholder = self.form.number_placeholder
        numbers = [self._typed(word) for word in old if word.text == placeholder]
        filled = []
        for word in new:
            if word.text == placeholder and numbers:
                filled.append(word._replace(text=numbers.pop(0)))
            elif word.text != placeholder or word.text in self.source or not self.rejoin:
                filled.append(word)
        return filled

    def _typed(self, word: Word) -> str:
        return self.source[word.start : word.end]

    def _clings(self, text: str) -> bool:
        return text in self.form.clitics or bool(_CLOSING.fullmatch(text))

    def _spaced(self, left: str, word: Word) -> bool:
        return word.spaced and not (
            self.rejoin and (self._clings(word.text) or bool(_OPENING.fullmatch(left)))
        )
