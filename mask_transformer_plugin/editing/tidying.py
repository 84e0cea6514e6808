"""Widening or dropping changes, so that they leave no part of a word, half of a pair or stray mark."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain

import regex

from ..text import english
from ..text.compounds import find_compounds
from ..text.form import QUOTES, TOKENISED_QUOTES
from ..text.words import Word, word_key, word_keys
from .changes import Change, merged
from .passage import Passage

_PAIRS = {"(": ")", "[": "]", "{": "}", "“": "”", "«": "»", "``": "''", '"': '"', "（": "）", "「": "」"}
_PAIRED = frozenset([*_PAIRS, *_PAIRS.values()])
_QUOTES = QUOTES.union(TOKENISED_QUOTES)  # a generator may write one kind for another
_SEPARATOR = regex.compile(r"[,;:，、；：،]|[-–—]+")
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…]+")
_ADDRESS_GOES_ON = regex.compile(r"[\w/?&=%.#:@-]{2}", regex.ASCII)


def with_whole_words(changes: list[Change], passage: Passage, kept: Collection[int]) -> list[Change]:
    """A change of the start of "f**k" or "U.K." replaces all of it. One that starts inside is left out."""
    for words, _ in find_compounds(passage.source, passage.words):
        inside = [change for change in changes if change.first in words[1:]]
        changes = [change for change in changes if change not in inside]
        for change in changes:
            if change.last in words[1:]:
                if any(at in kept for at in range(change.last, words.stop)):
                    changes.remove(change)
                    break
                change.last, change.then_spaced = words.stop, _is_spaced(words.stop, passage)
                for other in inside:
                    if other.last > words.stop:
                        change.last, change.then_spaced = other.last, other.then_spaced
    changes = [change for change in changes if not _splits_address(change, passage, kept)]
    if english.NOT in passage.form.clitics:
        changes = _with_whole_cannot(changes, passage)
    return merged(changes)


def _is_spaced(index: int, passage: Passage) -> bool:
    return index >= len(passage.words) or passage.words[index - 1].end < passage.words[index].start


def _splits_address(change: Change, passage: Passage, kept: Collection[int]) -> bool:
    """An address of more words than a sentence may have goes on beyond it."""
    words = passage.words
    if change.last == 0 and 0 in kept:
        edge = words[0].start
    elif change.first == len(words) and len(words) - 1 in kept:
        edge = words[-1].end
    else:
        return False
    return edge > 0 and bool(_ADDRESS_GOES_ON.match(passage.source, edge - 1))


def _with_whole_cannot(changes: list[Change], passage: Passage) -> list[Change]:
    """The corpus has "can not" for "cannot", which is read and written as one word."""
    words, (can, negation), added = passage.words, english.CANNOT, set[int]()
    if not any(word_key(word.text) == can for word in chain(words, *(each.new for each in changes))):
        return changes
    taken = {at for change in changes for at in range(change.first, change.last)}
    for change in changes:
        for at in (change.first, change.last):
            if 0 < at < len(words) and word_key(words[at].text) == negation and not _is_spaced(at, passage):
                added.update(each for each in (at - 1, at) if word_key(words[at - 1].text) == can)
        joint = [*words[: change.first][-1:], *change.new[:1]]
        if tuple(word_keys(joint)) == english.CANNOT and not passage.is_tokenised():
            added.add(change.first - 1)
    changes = merged([*changes, *(passage.retyped(at, words[at].text) for at in added - taken)])
    for change in changes if not passage.is_tokenised() else ():
        for at in reversed(range(len(change.new) - 1)):
            if tuple(word_key(word.text) for word in change.new[at : at + 2]) == english.CANNOT:
                change.new[at : at + 2] = [change.new[at]._replace(text=change.new[at].text + negation)]
    return changes


def with_whole_pairs(changes: list[Change], passage: Passage) -> list[Change]:
    """No quote or bracket loses its partner, and none is written without one."""
    words = passage.words
    touching = [each for each in changes if _marks(words[each.first : each.last]) != _marks(each.new)]
    if not touching:
        return changes
    after = list(words)
    for change in reversed(changes):
        after[change.first : change.last] = change.new
    if _unpaired(after) == _unpaired(words):
        return changes
    repaired = (_between_marks(each, passage) if each in touching else each for each in changes)
    return [change for change in repaired if change]


def _marks(words: Iterable[Word]) -> list[str]:
    return ['"' if word.text in _QUOTES else word.text for word in words if word.text in _PAIRED]


def _unpaired(words: Iterable[Word]) -> Counter[str]:
    unpaired: list[str] = []
    for mark in _marks(words):
        if unpaired and _PAIRS.get(unpaired[-1]) == mark:
            unpaired.pop()
        else:
            unpaired.append(mark)
    return Counter(unpaired)


def _between_marks(change: Change, passage: Passage) -> Change | None:
    """The change without its own marks, and short of the user's. None if one is in its middle."""
    words, first, last = passage.words, change.first, change.last
    while first < last and words[first].text in _PAIRED:
        first += 1
    while first < last and words[last - 1].text in _PAIRED:
        last -= 1
    new = [word for word in change.new if word.text not in _PAIRED]
    if _marks(words[first:last]) or first == last or (change.new and not new):
        return None
    if new and first > change.first:
        new[0] = new[0]._replace(spaced=_is_spaced(first, passage))
    return Change(first, last, new, _is_spaced(last, passage) if last < change.last else change.then_spaced)


def without_debris(changes: list[Change], passage: Passage, kept: Collection[int]) -> list[Change]:
    """A deletion takes with it a comma or slash that would dangle, and quotes or brackets left empty."""
    trimmed = (_without_stray_separators(change, passage) for change in changes)
    changes = [change for change in trimmed if change.new or change.first < change.last]
    while True:
        for number, change in enumerate(changes):
            if not change.new and (wider := _with_debris(change, passage, kept)):
                changes = merged([*changes[:number], wider, *changes[number + 1 :]])
                break
        else:
            return changes


def _without_stray_separators(change: Change, passage: Passage) -> Change:
    """No new comma opens the sentence, or stands beside another."""
    words, new = passage.words, change.new
    if not any(_SEPARATOR.fullmatch(word.text) for word in new):
        return change
    left = words[change.first - 1].text if change.first else ""
    right = words[change.last].text if change.last < len(words) else ""
    kept: list[Word] = []
    for word in new:
        before = kept[-1].text if kept else left
        if not (_SEPARATOR.fullmatch(word.text) and (not before or _SEPARATOR.fullmatch(before))):
            kept.append(word)
    if _SEPARATOR.fullmatch(right) and kept and _SEPARATOR.fullmatch(kept[-1].text):
        kept.pop()
    return replace(change, new=kept)


def _is_slash(index: int, passage: Passage) -> bool:
    """One that joins two words: "rude/slow"."""
    if not 0 < index < len(passage.words) - 1 or passage.words[index].text != "/":
        return False
    return not (_is_spaced(index, passage) or _is_spaced(index + 1, passage))


def _with_debris(change: Change, passage: Passage, kept: Collection[int]) -> Change | None:
    words, first, last = passage.words, change.first, change.last
    left = words[first - 1].text if first else ""
    right = words[last].text if last < len(words) else ""
    is_quoted = _unpaired(words[:first])['"'] > 0
    opens = not left or (left in _PAIRS and (left != '"' or is_quoted))
    closes = not right or (right in _PAIRS.values() and (right != '"' or is_quoted))
    starts, ends = opens or _SENTENCE_END.fullmatch(left), _SENTENCE_END.fullmatch(right)
    then_spaced = None
    if _is_slash(last, passage) and not _is_slash(first, passage):
        last, then_spaced = last + 1, not first or _is_spaced(first, passage)
    elif _is_slash(first - 1, passage) and not _is_slash(last - 1, passage):
        first -= 1
    elif opens and left and _PAIRS[left] == right:
        first, last = first - 1, last + 1
    elif _SEPARATOR.fullmatch(left) and (closes or ends):
        first -= 1
    elif (starts and ends) or ((starts or _SEPARATOR.fullmatch(left)) and _SEPARATOR.fullmatch(right)):
        last += 1
    else:
        return None
    taken = {*range(first, change.first), *range(change.last, last)}
    parts = {at for compound in find_compounds(passage.source, words) for at in compound.words}
    if any(at in kept or at in parts for at in taken) or last - first == len(words):
        return None
    then_spaced = _is_spaced(last, passage) if then_spaced is None else then_spaced
    return replace(change, first=first, last=last, then_spaced=then_spaced)
