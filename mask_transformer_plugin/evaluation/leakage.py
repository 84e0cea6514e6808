"""Telling whether a model was trained on the rows that it is about to be scored on.

A model folder names neither its corpus nor its seed. But each score in its style dictionary is a ratio of
counts in its train split, so the scores come out again exactly if, and only if, the same rows are held out.
"""

import json
import logging
import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from ..corpus.corpus import Corpus
from ..corpus.documents import split_documents
from ..errors import InputError
from ..masking.dictionary import StyleDictionary, frequency_ratio
from ..text.sentences import LONGEST_WORD
from ..text.words import keys_of_lines
from .benchmark import Benchmark

logger = logging.getLogger(__name__)

_EXACT, _NEAR = 1e-5, 0.25  # relative; scores are stored with six digits
_LEAST_NEAR_SHARE = 0.6  # of the markers, for the corpus to count as the model's; users may edit the others
_LEAST_EXACT_SHARE = 0.8  # under another seed, up to a third are equal by chance
_FEWEST_MARKERS = 5  # to refuse a model on
_MOST_COUNTED = 500_000  # sentences; of a larger corpus, `prepare` counts a sample


class LeakageCheck:
    """Counts the corpus's words once, for any number of models."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark

    def check(self, name: str, folder: Path | None) -> None:
        """Refuse a model that held out other rows of this corpus, and warn if there is no telling."""
        if not self._benchmark.drawn:
            return
        same = self._held_out_the_same(folder) if folder else None
        if same is None:
            logger.warning(
                "cannot confirm that %s held out these rows of %s; "
                "if it was trained on them, its scores are too high",
                name,
                self._benchmark.spec,
            )
        elif not same:
            raise InputError(
                f"{name} did not hold out these rows of {self._benchmark.spec}, so it would be scored on "
                "rows that it was trained on: its dictionary.tsv has the counts of another train split. "
                "Give the same corpus and reading options as to `train`, and its --seed as --train-seed. "
                "Runs with several seeds share their held-out rows only if trained on one prepared folder"
            )

    def _held_out_the_same(self, folder: Path) -> bool | None:
        manifest = json.loads((folder / "model.json").read_text(encoding="utf-8-sig"))
        corpus, masker = self._benchmark.corpus, manifest["masker"]
        if masker["masker"] == "fusion-product" or tuple(manifest["styles"]) != corpus.styles:
            return None  # its scores are not these ratios
        if self._counts is None:
            return None
        everywhere: Counter[str] = sum(self._counts.values(), Counter())
        near, exact = [], []
        for style, markers in StyleDictionary.load(folder / "dictionary.tsv", corpus.styles).markers.items():
            for (word, *others), score in (marker for marker in markers.items() if marker[0]):
                if others:
                    continue
                own = self._counts[style][word]
                ratio = frequency_ratio(own, everywhere[word] - own, masker["smoothing"])
                near.append(math.isclose(score, ratio, rel_tol=_NEAR))
                if near[-1] and word in self._held_out_words:  # the others say little of these rows
                    exact.append(math.isclose(score, ratio, rel_tol=_EXACT))
        if not exact or sum(near) < _LEAST_NEAR_SHARE * len(near):
            return None
        if sum(exact) >= _LEAST_EXACT_SHARE * len(exact):
            return True
        return False if len(exact) >= _FEWEST_MARKERS else None

    @cached_property
    def _counts(self) -> dict[str, Counter[str]] | None:
        """Of the words of each style's train sentences, as `prepare` has them."""
        corpus = self._benchmark.corpus
        train = split_documents(Corpus(corpus.styles, {"train": corpus.splits["train"]})).splits["train"]
        if sum(map(len, train.values())) > _MOST_COUNTED:
            return None
        return {style: _count_words(lines) for style, lines in train.items()}

    @cached_property
    def _held_out_words(self) -> Counter[str]:
        groups = self._benchmark.corpus.splits[self._benchmark.split].values()
        return _count_words(line for lines in groups for line in lines)


def _count_words(lines: Iterable[str]) -> Counter[str]:
    usable = (keys for keys in keys_of_lines(lines) if max(map(len, keys), default=0) <= LONGEST_WORD)
    return Counter(key for keys in usable for key in keys)
