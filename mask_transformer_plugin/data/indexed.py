"""A split of D_mask on disk: four of fairseq's indexed datasets, with one item for each sentence."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from fairseq.data.indexed_dataset import MMapIndexedDataset

from ..masking.masker import choose_masks
from ..masking.settings import MaskerSettings
from .sentence import Sentence

# tokens: the unmasked subwords and end-of-sentence; words: each word's length in subwords.
_PARTS = {"tokens": np.int32, "words": np.int32, "scores": np.uint32, "masks": np.uint8}
# The format holds only integers, so a score is stored as a share of its type's largest.
_SCORE_STEPS = np.iinfo(np.uint32).max


def write_split(folder: Path, split: str, sentences: Iterable[Sentence]) -> None:
    """fairseq's builder would make a tensor of every item, which takes longer than masking it."""
    sizes = {part: array("i") for part in _PARTS}
    with ExitStack() as stack:
        files = {part: stack.enter_context((folder / f"{split}.{part}.bin").open("wb")) for part in _PARTS}
        for sentence in sentences:
            scores = [round(_SCORE_STEPS * score) for score in sentence.scores]
            items = (sentence.tokens(), list(map(len, sentence.words)), scores, sentence.flags)
            for (part, dtype), item in zip(_PARTS.items(), items, strict=True):
                files[part].write(np.array(item, dtype).tobytes())
                sizes[part].append(len(item))
    for part, dtype in _PARTS.items():
        with MMapIndexedDataset.Index.writer(str(folder / f"{split}.{part}.idx"), dtype) as index:
            index.write(sizes[part])


class _Part:
    """One indexed dataset, whose items are slices of the mapped file."""

    def __init__(self, prefix: Path, dtype: type) -> None:
        self.index = MMapIndexedDataset.Index(f"{prefix}.idx")
        self._values: np.ndarray = np.asarray(np.memmap(f"{prefix}.bin", dtype, mode="r"))

    def __getitem__(self, item: int) -> np.ndarray:
        start = self.index._pointers[item] // self._values.itemsize
        return self._values[start : start + self.index.sizes[item]]


class IndexedSplit:
    """Sentences in order of style; `counts` says how many each style has.

    With `masking`, masks are chosen anew from the stored scores.
    """

    def __init__(self, folder: Path, split: str, counts: list[int], masking: MaskerSettings | None) -> None:
        self._folder, self._split, self._masking = folder, split, masking
        self._parts = {part: _Part(folder / f"{split}.{part}", dtype) for part, dtype in _PARTS.items()}
        self.counts = counts
        self.styles = np.repeat(np.arange(len(counts), dtype=np.int16), counts)  # [sentences]
        self.sizes = np.array(
            self._parts["tokens"].index.sizes
        )  # in tokens; a copy, since the index closes its map

    def __reduce__(self) -> tuple[type, tuple[Path, str, list[int], MaskerSettings | None]]:
        """A spawned worker maps the files again."""
        return IndexedSplit, (self._folder, self._split, self.counts, self._masking)

    def __len__(self) -> int:
        return len(self.styles)

    def tokens(self, index: int) -> list[int]:
        return self._parts["tokens"][index].tolist()

    def __getitem__(self, index: int) -> Sentence:
        tokens = tuple(self.tokens(index))
        bounds = accumulate(self._parts["words"][index].tolist(), initial=0)
        scores = (self._parts["scores"][index] / _SCORE_STEPS).tolist()
        masking, stored = self._masking, self._parts["masks"]
        return Sentence(
            style=int(self.styles[index]),
            words=[tokens[start:end] for start, end in pairwise(bounds)],
            scores=scores,
            flags=choose_masks(scores, masking) if masking else (stored[index] > 0).tolist(),
        )

    def spread(self, most: int) -> Iterator[Sentence]:
        """Every sentence, or `most` of them at even steps, which bounds the work on a large corpus."""
        count = min(most, len(self))
        return (self[index * len(self) // count] for index in range(count))
