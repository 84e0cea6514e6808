"""Turning the generator's output into edits of the user's own text."""

from collections.abc import Collection, Iterable, Sequence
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


def mask_edits(
    source: str, words: Sequence[Word], flags: Sequence[bool], gaps: Iterable[int] = ()
) -> list[Edit]:
    """One mask for each run of flagged words, as the generator sees them, and one before each of `gaps`."""
    starts = [words[gap].start for gap in gaps if not any(flags[max(0, gap - 1) : gap + 1])]
    edits = [Edit(start, start, "", f"{MASK_TEXT} ") for start in starts]
    for masked, pairs in groupby(zip(words, flags, strict=True), key=lambda pair: pair[1]):
        if masked:
            run = [word for word, _ in pairs]
            edits.append(Edit(run[0].start, run[-1].end, source[run[0].start : run[-1].end], MASK_TEXT))
    return sorted(edits, key=lambda edit: edit.start)


def output_edits(
    source: str, words: Sequence[Word], output: str, form: TextForm, kept: Collection[int] = ()
) -> list[Edit]:
    """The edits that make `words`, a sentence of `source` in the corpus's form, say `output`.

    None falls on the words `kept`, which the output must have in their order.
    """
    return _Splicer(source, words, form, kept).edits(split_words(output)) if words else []


def _differences(old: list[str], new: list[str], kept: Collection[int]) -> list[tuple[int, int, int, int]]:
    """The ranges of `old` that became ranges of `new`."""
    found = [
        step[1:]
        for step in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        if step[0] != "equal"
    ]
    touched = [index for first, last, _, _ in found for index in range(first, last) if index in kept]
    if not touched:
        return found
    # The longest match has crossed a kept word. Pin the first of those, and match each side of it alone.
    pin = min(kept)
    if old[pin].lower() not in (lowered := [word.lower() for word in new]):
        return found
    at = lowered.index(old[pin].lower())
    rest = _differences(old[pin + 1 :], new[at + 1 :], {index - pin - 1 for index in kept if index > pin})
    shifted = [(a + pin + 1, b + pin + 1, c + at + 1, d + at + 1) for a, b, c, d in rest]
    return _differences(old[:pin], new[:at], ()) + shifted


class _Splicer:
    def __init__(self, source: str, words: Sequence[Word], form: TextForm, kept: Collection[int]) -> None:
        self.source, self.words, self.form, self.kept = source, words, form, kept
        # Text that is itself written like a tokenised corpus gets its new words written that way too.
        tokenised = any(self._clings(word.text) and word.start > left.end for left, word in pairwise(words))
        self.rejoin = bool(form.detached) and not tokenised
        self.capitalised = form.lowercased and self._typed(words[0])[0].isupper()

    def edits(self, output: list[Word]) -> list[Edit]:
        edits = []
        before, after = ([word.text for word in words] for words in (self.words, output))
        for first, last, new_first, new_last in _differences(before, after, self.kept):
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
                is_name = typed.isupper() or typed[1:] != typed[1:].lower() or last in self.kept
                text += typed[0] if last or is_name else typed[0].lower()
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
