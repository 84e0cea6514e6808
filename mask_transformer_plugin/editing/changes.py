"""Which of a sentence's words became which of the output's."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..text.words import Word, word_keys

_Range = tuple[int, int, int, int]  # old[a:b] became new[c:d]


@dataclass(slots=True)
class Change:
    """The sentence's `words[first:last]` become `new`, of which only the text and the spacing count."""

    first: int
    last: int
    new: list[Word]
    then_spaced: bool = True  # whether the output has a space before the word that follows


def find_changes(
    words: Sequence[Word], output: list[Word], kept: Collection[int], clitics: Collection[str]
) -> list[Change]:
    """Case and spacing are no changes. Each takes a word together with its clitics."""
    old, new = word_keys(words), word_keys(output)
    ranges: list[_Range] = []
    for a, b, c, d in _differences(old, new, kept):
        if "".join(old[a:b]) == "".join(new[c:d]):
            continue
        while b < len(old) and d < len(new) and old[b] in clitics and old[b] == new[d]:
            b, d = b + 1, d + 1
        while a and c and ((a < b and old[a] in clitics) or (c < d and new[c] in clitics)):
            a, c = a - 1, c - 1
        while ranges and (a <= ranges[-1][1] or c <= ranges[-1][3]):
            earlier = ranges.pop()
            a, b, c, d = min(a, earlier[0]), max(b, earlier[1]), min(c, earlier[2]), max(d, earlier[3])
        ranges.append((a, b, c, d))
    return [Change(a, b, output[c:d], d == len(output) or output[d].spaced) for a, b, c, d in ranges]


def merged(changes: Iterable[Change]) -> list[Change]:
    """In order, with those that touch made one, since they share a space."""
    result: list[Change] = []
    for change in sorted(changes, key=lambda change: (change.first, change.last)):
        if result and result[-1].last == change.first:
            earlier = result.pop()
            change = Change(earlier.first, change.last, earlier.new + change.new, change.then_spaced)
        result.append(change)
    return result


def _differences(old: list[str], new: list[str], kept: Collection[int]) -> list[_Range]:
    found = _match(old, new)
    if not kept or not any(index in kept for a, b, _, _ in found for index in range(a, b)):
        return found
    # The longest match has crossed a kept word. Pin those, and match what lies between them.
    pinned, a, c = [], 0, 0
    for pin in sorted(kept):
        if old[pin] in new[c:]:
            at = new.index(old[pin], c)
            pinned += _match(old[a:pin], new[c:at], a, c)
            a, c = pin + 1, at + 1
    return pinned + _match(old[a:], new[c:], a, c)


def _match(old: list[str], new: list[str], old_offset: int = 0, new_offset: int = 0) -> list[_Range]:
    start, old_end, new_end = 0, len(old), len(new)
    while start < old_end and start < new_end and old[start] == new[start]:
        start += 1
    while start < old_end and start < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    old, new = old[start:old_end], new[start:new_end]
    old_offset, new_offset = old_offset + start, new_offset + start
    ranges, a, c = [], 0, 0
    for b, d in [*_pairs(old, new), (len(old), len(new))]:
        if a < b or c < d:
            ranges.append((old_offset + a, old_offset + b, new_offset + c, new_offset + d))
        a, c = b + 1, d + 1
    return ranges


def _pairs(old: list[str], new: list[str]) -> Iterable[tuple[int, int]]:
    """The places of the words that stay."""
    if not (shared := set(old).intersection(new)):
        return ()
    in_old = [at for at, key in enumerate(old) if key in shared]
    in_new = [at for at, key in enumerate(new) if key in shared]
    if [old[at] for at in in_old] == [new[at] for at in in_new]:  # as nearly always, so difflib is spared
        return zip(in_old, in_new, strict=True)
    blocks = SequenceMatcher(None, old, new).get_matching_blocks()
    return [(a + step, c + step) for a, c, size in blocks for step in range(size)]
