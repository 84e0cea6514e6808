"""Finding the nearest sentence by TF-IDF."""

from collections import Counter
from collections.abc import Sequence

import numpy as np


class TfidfIndex:
    """An inverted index. A word weighs its count times 1 + ln((1 + documents) / (1 + documents with it))."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        self._size = len(documents)
        self._ids: dict[str, int] = {}
        entries = [
            (self._ids.setdefault(word, len(self._ids)), index, count)
            for index, document in enumerate(documents)
            for word, count in Counter(document).items()
        ]
        table = np.array(entries, dtype=int).reshape(-1, 3)
        words, self._documents, counts = table[np.argsort(table[:, 0], kind="stable")].T
        frequencies = np.bincount(words)
        self._starts = np.concatenate([[0], np.cumsum(frequencies)])
        self._idf = 1 + np.log((1 + self._size) / (1 + frequencies))
        weights = counts * self._idf[words]
        self._weights = weights / np.sqrt(np.bincount(self._documents, weights**2))[self._documents]

    def nearest(self, query: Sequence[str]) -> int:
        """The document with the highest cosine, and the first of several that tie."""
        similarities = np.zeros(self._size)
        for word, count in Counter(query).items():
            if (index := self._ids.get(word)) is not None:
                postings = slice(*self._starts[index : index + 2])
                similarities[self._documents[postings]] += count * self._idf[index] * self._weights[postings]
        return int(similarities.argmax())
