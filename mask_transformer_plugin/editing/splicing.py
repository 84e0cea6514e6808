"""Laying a change's words into the user's text, between its markup and with its spacing."""

from enum import Enum, auto
from functools import lru_cache

import regex

from ..text.form import TOKENISED_QUOTES
from ..text.marked_spans import Span
from ..text.words import CACHED_WORDS, Word, is_symbol, is_unspaced
from .changes import Change, merged
from .passage import Passage, gaps_between

Splice = tuple[int, int, str]  # source[start:end] becomes the text

_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}%…]+|''")
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}\p{Sc}¿¡]|``")
_ACTS_AS_SPACE = regex.compile(r"(?:\s|&nbsp;|<br ?/?>)\Z")


class _Kind(Enum):
    WORD = auto()
    UNSPACED = auto()
    CLOSING = auto()
    OPENING = auto()
    SYMBOL = auto()


_WORD, _UNSPACED, _CLOSES, _OPENS, _SYMBOL = _Kind


@lru_cache(CACHED_WORDS)
def _kind(text: str) -> _Kind:
    if is_unspaced(text[0]):
        return _UNSPACED
    if not is_symbol(text):
        return _WORD
    return _CLOSES if _CLOSING.fullmatch(text) else _OPENS if _OPENING.fullmatch(text) else _SYMBOL


def fill_emphasis(changes: list[Change], passage: Passage) -> list[Change]:
    """Markdown shows an emptied `****` as it is, so a word next to it moves in: "is **not** good".

    A change that has no such word is left out.
    """
    words, clitics = passage.words, passage.form.clitics
    taken = {index for change in changes for index in range(change.first, change.last)}
    kept = []
    for change in changes:
        lacking = _emptied(change, passage)
        movable = [
            index
            for index in (change.last, change.first - 1)
            if 0 <= index < len(words)
            and index not in taken
            and passage.typed(index).isalnum()
            and not any(word.text in clitics for word in words[index + 1 : index + 2])
        ]
        if lacking <= len(movable):
            kept.append(change)
            for index in movable[:lacking]:
                taken.add(index)
                kept.append(passage.retyped(index, passage.typed(index)))
    return [change for change in merged(kept) if not _emptied(change, passage)]


def _emptied(change: Change, passage: Passage) -> int:
    enclosed = sum(_is_enclosed(passage.source, *slot) for slot in _slots(change, passage))
    return max(0, enclosed - len(change.new))


def splice(change: Change, passage: Passage) -> list[Splice]:
    """One splice for each stretch between two fixed parts; most changes have one."""
    source, words, first, last = passage.source, passage.words, change.first, change.last
    if first < last and change.new and not passage.has_fixed_parts and _swaps_words(change, passage):
        return [(words[first].start, words[last - 1].end, " ".join([word.text for word in change.new]))]
    slots = _slots(change, passage)
    shares = [change.new] if len(slots) == 1 else _share(change, slots, passage)
    left = words[first - 1].text if first else None
    right = words[last].text if last < len(words) else None
    splices, has_space = [], False  # since `left`, in the slots before
    for number, ((start, end), new) in enumerate(zip(slots, shares, strict=True)):
        old = source[start:end]
        lead, trail = old[: len(old) - len(old.lstrip())], old[len(old.rstrip()) :]
        text = ""
        for word in new:
            if text:
                text += " " * _is_spaced(left or "", word.text, word.spaced, passage)
            elif word is not change.new[0] or left is None:
                is_spaced = left is not None and _is_spaced(left, word.text, word.spaced, passage)
                text = (lead or " " * (not has_space)) * is_spaced if left else lead
            elif _opens_spaced(change, passage):
                text = lead or " " * (not has_space)
            is_quote = word.text in TOKENISED_QUOTES and not passage.is_tokenised()
            text += '"' if is_quote else word.text
            left, has_space = word.text, False

        if number < len(slots) - 1:  # a fixed part follows
            text += trail if new or not old.strip() else lead * bool(trail)
            fixed = source[end : slots[number + 1][0]]
            has_space = has_space or text[-1:].isspace() or bool(_ACTS_AS_SPACE.search(fixed))
        elif left is not None and right is not None and _closes_spaced(change, passage):
            if new or not has_space:
                text += (trail if new else lead or trail) or " "
            else:
                text += lead * bool(trail)
        elif not old.strip() and not new and (left is None or has_space):
            text = old
        splices.append((start, end, text))
    return splices


def _swaps_words(change: Change, passage: Passage) -> bool:
    """Whether plain words replace plain words, as they mostly do, so that the spacing around them stays."""
    for word in (passage.words[change.first], passage.words[change.last - 1], *change.new):
        if _kind(word.text) is not _WORD:
            return False
    return True


def _slots(change: Change, passage: Passage) -> list[Span]:
    """What the fixed parts leave of the old words and the spaces around them."""
    words = passage.words
    start = words[change.first - 1].end if change.first else words[0].start
    end = words[change.last].start if change.last < len(words) else words[-1].end
    if not passage.has_fixed_parts:
        return [(start, end)]
    return gaps_between(passage.fixed_spans(start, end, change.first, change.last), start, end)


def _is_enclosed(source: str, start: int, end: int) -> bool:
    delimiters = source[start - 1 : start] + source[end : end + 1]
    old = source[start:end]
    return bool(old) and old == old.strip() and delimiters in ("**", "__", "~~", "[]")


def _share(change: Change, slots: list[Span], passage: Passage) -> list[list[Word]]:
    """Each slot takes as many words as it had, from the left, and the last that had any takes the rest."""
    source, old = passage.source, passage.words[change.first : change.last]
    counts = [sum(start <= word.start < end for word in old) for start, end in slots]
    spare = len(change.new) - sum(counts)
    if spare > 0:
        filled = [at for at, count in enumerate(counts) if count]
        spaces = [at for at, (start, end) in enumerate(slots) if start < end]
        counts[filled[-1] if filled else spaces[0] if spaces else -1] += spare
    for protects in (True, False):
        for at in reversed(range(len(slots))):
            floor = protects and _is_enclosed(source, *slots[at])
            taken = max(0, min(-spare, counts[at] - floor))
            counts[at], spare = counts[at] - taken, spare + taken
    new = iter(change.new)
    return [[next(new) for _ in range(count)] for count in counts]


def _opens_spaced(change: Change, passage: Passage) -> bool:
    """Whether a space goes before the first new word."""
    word = change.new[0]
    left = passage.words[change.first - 1].text
    typed = _as_typed(change.first, left, word.text, passage)
    if typed and change.first == change.last and _kind(left) is _UNSPACED:
        return word.spaced  # the one space that was there goes to either side
    return _is_spaced(left, word.text, word.spaced, passage) if typed is None else typed


def _closes_spaced(change: Change, passage: Passage) -> bool:
    """Whether a space goes before the word that follows the change."""
    left = change.new[-1].text if change.new else passage.words[change.first - 1].text
    right = passage.words[change.last].text
    typed = _as_typed(change.last, left, right, passage)
    if not change.new and (before := _as_typed(change.first, left, right, passage)) is not None:
        is_clause_break = _kind(left) is _kind(right) is _UNSPACED  # Thai's, which either side may have
        typed = before if typed is None else (before or typed) if is_clause_break else (before and typed)
    elif change.first == change.last and _kind(left) is _kind(right) is _UNSPACED and change.first:
        return bool(typed) and not _opens_spaced(change, passage)
    return _is_spaced(left, right, change.then_spaced, passage) if typed is None else typed


def _as_typed(index: int, left: str, right: str, passage: Passage) -> bool | None:
    """Whether the user put a space before `words[index]`, if `left` and `right` make a like joint."""
    words = passage.words
    if not 0 < index < len(words):
        return None
    before, after, kinds = words[index - 1], words[index], (_kind(left), _kind(right))
    if kinds != (_kind(before.text), _kind(after.text)) or kinds == (_WORD, _WORD):
        return None
    gap = passage.source[before.end : after.start]
    if _SYMBOL in kinds and (left, right)[kinds.index(_SYMBOL)] not in (before.text, after.text):
        return None  # a dash is not spaced like a quote
    return gap.isspace() or (bool(gap) and (gap[0].isspace() or gap[-1].isspace()))


def _is_spaced(left: str, right: str, spaced: bool, passage: Passage) -> bool:
    """For a new joint, at which the generator wrote a space or did not."""
    before, after = _kind(left), _kind(right)
    if before is after and before in (_WORD, _UNSPACED):
        return before is _WORD and (right not in passage.form.clitics or passage.is_tokenised())
    if spaced and passage.form.detached and (after is _CLOSES or before is _OPENS):
        return passage.is_tokenised()
    return spaced
