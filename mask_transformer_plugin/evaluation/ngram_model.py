"""A back-off n-gram model held in arrays, and queried through kenlm."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)


class Level(NamedTuple):
    """The n-grams of one order. An n-gram's id is its place here, and a word's id that of its 1-gram."""

    keys: np.ndarray  # sorted; (id of the n-gram without its last word) * (vocabulary size) + last word
    log_probabilities: np.ndarray  # base 10
    log_backoffs: np.ndarray


def encode(sentences: Sequence[Sequence[str]], word_ids: Mapping[str, int]) -> np.ndarray:
    """All the sentences in one row of ids, each between START and END."""
    ids = []
    for words in sentences:
        ids += [START, *(word_ids.get(word, UNKNOWN) for word in words), END]
    return np.array(ids, dtype=np.int64)


def extend(text: np.ndarray, shorter: np.ndarray, vocabulary_size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where in `text` the n-grams end, and their keys, given the (n-1)-gram that ends at each place or -1."""
    ends = 1 + np.flatnonzero((shorter[:-1] >= 0) & (text[1:] != START))
    return ends, shorter[ends - 1] * vocabulary_size + text[ends]


@dataclass(frozen=True)
class NgramModel:
    words: list[str]
    levels: list[Level]

    def save(self, path: Path) -> None:
        arrays = [array for level in self.levels for array in level]
        np.savez(path, np.frombuffer(" ".join(self.words).encode(), dtype=np.uint8), *arrays)

    @classmethod
    def load(cls, path: Path) -> "NgramModel":
        with np.load(path) as file:
            words, *arrays = (file[f"arr_{index}"] for index in range(len(file.files)))
        levels = [Level(*arrays[first : first + 3]) for first in range(0, len(arrays), 3)]
        return cls(words.tobytes().decode().split(" "), levels)

    def log_probabilities(self, sentences: Sequence[Sequence[str]]) -> list[float]:
        """Each sentence's log10 probability, its end included."""
        try:
            import kenlm
        except ModuleNotFoundError:  # it does not compile on Python 3.13
            return self._log_probabilities_from_arrays(sentences)
        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "model.arpa"
            path.write_text("\n".join(self.arpa_lines(sentences)) + "\n", encoding="utf-8", newline="\n")
            model = kenlm.Model(os.fsencode(path), config)
        return [model.score(" ".join(words)) for words in sentences]

    def _log_probabilities_from_arrays(self, sentences: Sequence[Sequence[str]]) -> list[float]:
        """Each word scores its longest known n-gram, plus the back-offs of the longer contexts."""
        ids = text = encode(sentences, {word: index for index, word in enumerate(self.words)})
        scores = self.levels[0].log_probabilities[text].astype(np.float64)
        for shorter, level in zip(self.levels, self.levels[1:], strict=False):
            ends, keys = extend(text, ids, len(self.words))
            scores[ends] += shorter.log_backoffs[ids[ends - 1]]
            places = np.searchsorted(level.keys, keys)
            known = places < np.searchsorted(level.keys, keys, side="right")
            scores[ends[known]] = level.log_probabilities[places[known]]
            ids = np.full(len(text), -1)
            ids[ends[known]] = places[known]
        starts = np.flatnonzero(text == START)
        scores[starts] = 0
        return np.add.reduceat(scores, starts).tolist()

    def arpa_lines(self, sentences: Sequence[Sequence[str]]) -> Iterator[str]:
        """The part of the model that `sentences` touch, in ARPA format.

        It gives them the same scores as the whole, which would take far longer to write and to parse.
        """
        needed = self._ngrams_in(sentences)
        yield "\\data\\"
        yield from (f"ngram {order}={len(ids)}" for order, ids in enumerate(needed, start=1))
        texts = {0: ""}
        for order, (level, ids) in enumerate(zip(self.levels, needed, strict=True), start=1):
            yield f"\n\\{order}-grams:"
            contexts, texts = texts, {}
            columns = (array[ids].tolist() for array in level)
            for index, key, probability, backoff in zip(ids.tolist(), *columns, strict=True):
                context, word = divmod(key, len(self.words))
                texts[index] = contexts[context] + self.words[word] + " "
                ending = f"\t{backoff:.8g}" if order < len(self.levels) else ""
                yield f"{probability:.8g}\t{texts[index][:-1]}{ending}"
        yield "\n\\end\\"

    def _ngrams_in(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        text = encode(sentences, {word: index for index, word in enumerate(self.words)})
        needed = [np.union1d(text, [UNKNOWN, START, END])]
        ids = text
        for level in self.levels[1:]:
            ends, keys = extend(text, ids, len(self.words))
            places = np.searchsorted(level.keys, keys)
            known = places < np.searchsorted(level.keys, keys, side="right")
            ids = np.full(len(text), -1)
            ids[ends[known]] = places[known]
            needed.append(np.unique(places[known]))
        return needed
