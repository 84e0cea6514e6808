"""A phrase table of edits: how often pairs of sentences replace one phrase by another.

It tells a masked model what its masks hide: that "cold" becomes "hot", and that "waited" seldom stays.
"""

import json
import lzma
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .protocols import Keys

_LONGEST_EDIT = 4  # words on either side, without their context
_CONTEXTS = ((0, 0), (1, 0), (0, 1), (1, 1))  # unchanged words before and after an edit
_UNSEEN = 1.0  # occurrences added to each phrase, so that one example proves little
_EDGE = "\n"  # the word before and after a sentence
_MOST_REPLACEMENTS = 6  # of a phrase

Differences = list[tuple[int, int, Keys]]  # where each changed span starts and ends, and its new words


class Substitution(NamedTuple):
    first: int
    last: int  # `keys[first:last]` are replaced
    new: Keys
    chance: float


def differences(source: Keys, output: Keys) -> Differences:
    opcodes = SequenceMatcher(None, source, output, autojunk=False).get_opcodes()
    return [(a, b, output[c:d]) for kind, a, b, c, d in opcodes if kind != "equal"]


def _phrases(keys: Keys, first: int, last: int) -> Iterator[str]:
    """`keys[first:last]` in each of its contexts, with a tab on either side of it."""
    before, after = (_EDGE, *keys)[first], (*keys, _EDGE)[last]
    for left, right in _CONTEXTS[first == last :]:  # an insertion is nothing without a context
        yield f"{before * left}\t{' '.join(keys[first:last])}\t{after * right}"


def _spans(keys: Keys) -> Iterator[tuple[int, int]]:
    ends = range(len(keys) + 1)
    return ((first, last) for first in ends for last in ends[first : first + _LONGEST_EDIT + 1])


@dataclass(frozen=True)
class SubstitutionTable:
    """For one direction."""

    replacements: dict[str, dict[str, float]]  # the chance of each new phrase, by the old one in its context
    words: dict[str, tuple[int, int]]  # how often each word was changed, and how often it occurred
    without_style: dict[str, float]  # each word's share of the texts that stay as they are

    @classmethod
    def learn(cls, pairs: Sequence[tuple[Keys, Keys]]) -> "SubstitutionTable":
        made: dict[str, Counter[str]] = defaultdict(Counter)
        changed: Counter[str] = Counter()
        for source, output in pairs:
            for first, last, new in differences(source, output):
                changed.update(source[first:last])
                if max(last - first, len(new)) <= _LONGEST_EDIT:
                    for phrase in _phrases(source, first, last):
                        made[phrase][" ".join(new)] += 1
        phrases = (phrase for keys, _ in pairs for span in _spans(keys) for phrase in _phrases(keys, *span))
        seen = Counter(filter(made.__contains__, phrases))
        replacements = {
            phrase: {
                new: round(count / (seen[phrase] + _UNSEEN), 3)
                for new, count in own.most_common(_MOST_REPLACEMENTS)
            }
            for phrase, own in made.items()
        }
        occurrences = Counter(key for keys, _ in pairs for key in keys)
        plain = Counter(key for source, output in pairs if source == output for key in source)
        total = plain.total()
        return cls(
            replacements,
            {key: (changed[key], count) for key, count in occurrences.items()},
            {key: round(count / total, 7) for key, count in plain.items()},
        )

    def substitutions(self, keys: Keys) -> list[Substitution]:
        """All that apply to a sentence, each with its chance in its most telling context."""
        found = []
        for first, last in _spans(keys):
            if " ".join(keys[first:last]) not in self._replaced:
                continue
            chances: dict[str, float] = {}
            for phrase in _phrases(keys, first, last):
                for new, chance in self.replacements.get(phrase, {}).items():
                    chances[new] = max(chance, chances.get(new, 0))
            found += [
                Substitution(first, last, tuple(new.split()), each) for new, each in chances.items() if each
            ]
        return found

    def chance_of(self, keys: Keys, first: int, last: int, new: Keys) -> float:
        phrases = _phrases(keys, first, last)
        return max(self.replacements.get(phrase, {}).get(" ".join(new), 0) for phrase in phrases)

    def must_change(self, key: str) -> float:
        """The chance that this word is changed."""
        changed, occurred = self.words.get(key, (0, 0))
        return (changed + self._mean_change) / (occurred + 1)

    @cached_property
    def _replaced(self) -> set[str]:
        """The old phrases without their contexts. Most of a sentence's spans are not among them."""
        return {phrase.split("\t")[1] for phrase in self.replacements}

    @cached_property
    def _mean_change(self) -> float:
        changed, occurred = map(sum, zip(*self.words.values(), strict=True))
        return changed / (occurred + 1)


Substitutions = dict[tuple[int, int], SubstitutionTable]  # by the source style and the target


def save_substitutions(tables: Substitutions, path: Path) -> None:
    rows = [{"styles": styles, **asdict(table)} for styles, table in tables.items()]
    path.write_bytes(lzma.compress(json.dumps(rows, separators=(",", ":")).encode()))


def load_substitutions(path: Path) -> Substitutions:
    rows = json.loads(lzma.decompress(path.read_bytes()))
    return {tuple(row.pop("styles")): SubstitutionTable(**row) for row in rows}
