"""What the judges learn from a corpus's train split: a linear probe for style, and word counts."""

import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, takewhile
from pathlib import Path

import numpy as np

from .encoder import Encoder
from .normalisation import normalise, words_of
from .regression import fit_logistic

# The most texts of each style, which bound the time that a first run takes.
SETTINGS = {"probe_texts": 2000, "counted_texts": 20_000, "characters_per_text": 150, "penalty": 200}
_CHUNK = 500  # texts whose word vectors are in memory at once
_PSEUDO_COUNT = 4  # in the whole sample; it keeps a rare word's log-frequency ratio near 0


@dataclass(frozen=True)
class WordCounts:
    by_style: Mapping[str, Counter[str]]

    @cached_property
    def _totals(self) -> dict[str, int]:
        return {style: max(1, counts.total()) for style, counts in self.by_style.items()}

    def information(self, word: str) -> float:
        """-log p(word) over all styles, with one added to the count."""
        count = sum(counts[word] for counts in self.by_style.values())
        return math.log(sum(self._totals.values()) / (count + 1))

    def log_ratio(self, word: str, style: str, other: str) -> float:
        """The smoothed log-frequency ratio, which is positive for a word that is commoner in `style`."""
        floor = _PSEUDO_COUNT / sum(self._totals.values())
        own, others = (self.by_style[each][word] / self._totals[each] + floor for each in (style, other))
        return math.log(own / others)


@dataclass(frozen=True)
class StyleProbe:
    styles: Sequence[str]
    weights: np.ndarray  # [3 * dim, styles]
    biases: np.ndarray  # [styles]
    centroids: np.ndarray  # [styles, dim]: each style's mean sentence vector
    counts: WordCounts

    @classmethod
    def fit(cls, encoder: Encoder, train: Mapping[str, Sequence[str]], seed: int) -> "StyleProbe":
        groups, counts = [], {}
        for style, lines in train.items():
            shuffled = random.Random(seed).sample(list(lines), min(len(lines), SETTINGS["counted_texts"]))
            texts = [normalise(text) for text in _first(shuffled, SETTINGS["counted_texts"])]
            counts[style] = Counter(word for text in texts for word in words_of(text))
            texts = sorted(_first(texts, SETTINGS["probe_texts"]), key=len)
            chunks = (texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK))
            groups.append(np.array([each.means for chunk in chunks for each in encoder.encode(chunk)]))
        means = np.concatenate(groups)  # [texts, 3, dim]
        labels = np.repeat(range(len(groups)), [len(group) for group in groups])
        weights, biases = fit_logistic(
            means.reshape(len(means), -1), labels, penalty=SETTINGS["penalty"], balanced=True
        )
        centroids = np.array([group[:, -1].mean(axis=0) for group in groups])
        return cls(list(train), weights, biases, centroids, WordCounts(counts))

    def save(self, path: Path) -> None:
        by_style = [self.counts.by_style[style] for style in self.styles]
        words = list(dict.fromkeys(word for counts in by_style for word in counts))
        np.savez(
            path,
            weights=self.weights,
            biases=self.biases,
            centroids=self.centroids,
            words=np.frombuffer(" ".join(words).encode(), dtype=np.uint8),
            counts=np.array([[counts[word] for word in words] for counts in by_style]),
        )

    @classmethod
    def load(cls, path: Path, styles: Sequence[str]) -> "StyleProbe":
        with np.load(path) as stored:
            words = stored["words"].tobytes().decode().split()
            counts = {
                style: Counter(dict(zip(words, row, strict=True)))
                for style, row in zip(styles, stored["counts"].tolist(), strict=True)
            }
            return cls(styles, stored["weights"], stored["biases"], stored["centroids"], WordCounts(counts))

    def logits(self, means: np.ndarray) -> np.ndarray:
        """means [3, dim] -> [styles]."""
        return means.ravel() @ self.weights + self.biases

    def content(self, means: np.ndarray) -> np.ndarray:
        """means [3, dim] -> [dim]: the sentence vector, centred and without the directions between styles."""
        centred = means[-1] - self.centroids.mean(axis=0)
        vector = centred - self._style_projection @ centred
        return vector / max(float(np.linalg.norm(vector)), 1e-9)

    @cached_property
    def _style_projection(self) -> np.ndarray:
        directions = self.centroids[1:] - self.centroids[0]  # [styles - 1, dim]
        return np.linalg.pinv(directions) @ directions  # [dim, dim]


def _first(texts: Sequence[str], most: int) -> Sequence[str]:
    """Fewer than `most` where the texts are long, but never none."""
    budget = most * SETTINGS["characters_per_text"]
    fitting = sum(1 for _ in takewhile(lambda size: size <= budget, accumulate(map(len, texts[:most]))))
    return texts[: max(1, fitting)]
