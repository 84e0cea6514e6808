"""A split of D_mask on disk: four of fairseq's indexed datasets, with one item for each sentence."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import torch
from fairseq.data.indexed_dataset import MMapIndexedDataset, MMapIndexedDatasetBuilder

from ..masking.masker import choose_masks
from ..masking.settings import MaskerSettings
from .sentence import Sentence

# tokens: the unmasked subwords and end-of-sentence; words: each word's length in subwords.
_PARTS = {"tokens": np.int32, "words": np.int32, "scores": np.uint32, "masks": np.uint8}
# The format holds only integers, so a score is stored as a share of its type's largest.
_SCORE_STEPS = np.iinfo(np.uint32).max


def write_split(folder: Path, split: str, sentences: Iterable[Sentence]) -> None:
    builders = {
        part: MMapIndexedDatasetBuilder(str(folder / f"{split}.{part}.bin"), dtype)
        for part, dtype in _PARTS.items()
    }
    for sentence in sentences:
        builders["tokens"].add_item(torch.tensor(sentence.tokens()))
        builders["words"].add_item(torch.tensor([len(word) for word in sentence.words]))
        builders["scores"].add_item(torch.tensor([round(_SCORE_STEPS * score) for score in sentence.scores]))
        builders["masks"].add_item(torch.tensor(sentence.flags))
    for part, builder in builders.items():
        builder.finalize(str(folder / f"{split}.{part}.idx"))


class IndexedSplit:
    """Sentences in order of style; `counts` says how many each style has.

    With `masking`, masks are chosen anew from the stored scores.
    """

    def __init__(self, folder: Path, split: str, counts: list[int], masking: MaskerSettings | None) -> None:
        self._masking = masking
        self._parts = {part: MMapIndexedDataset(str(folder / f"{split}.{part}")) for part in _PARTS}
        self._score_steps = np.iinfo(self._parts["scores"]._index.dtype).max
        self.counts = counts
        self.styles = np.repeat(np.arange(len(counts)), counts)  # [sentences]
        self.sizes = np.array(self._parts["tokens"].sizes)  # [sentences], in tokens

    def __len__(self) -> int:
        return len(self.styles)

    def tokens(self, index: int) -> list[int]:
        return self._parts["tokens"][index].tolist()

    def __getitem__(self, index: int) -> Sentence:
        tokens = self.tokens(index)
        bounds = accumulate(self._parts["words"][index].tolist(), initial=0)
        scores = self._parts["scores"][index].numpy() / self._score_steps
        flags = choose_masks(scores, self._masking) if self._masking else self._parts["masks"][index].bool()
        return Sentence(
            style=int(self.styles[index]),
            words=[tokens[start:end] for start, end in pairwise(bounds)],
            scores=scores.tolist(),
            flags=flags.tolist(),
        )
