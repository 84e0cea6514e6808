"""The train split for the infill method."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .datasets import Batch, Example, ReconstructionDataset
from .indexed import IndexedSplit
from .lexicon import Lexicon
from .noise import Noise


class InfillDataset(ReconstructionDataset):
    """Sizes are in the encoder's pieces and count the empty masks, so that batches need little padding."""

    def __init__(self, split: IndexedSplit, noise: Noise, seed: int, lexicon: Lexicon) -> None:
        super().__init__(split, noise, seed)
        self._lexicon = lexicon
        lengths = (len(lexicon.masked_pieces(split[index])) for index in range(len(split)))
        self._lengths = np.fromiter(lengths, np.int32, len(split))
        self.set_epoch(self.epoch)

    def set_epoch(self, epoch: int) -> None:
        super().set_epoch(epoch)
        draws = np.random.default_rng([self.seed, epoch, 1]).random(len(self._lengths))
        self._has_empty_mask = draws < self.noise.empty_masks
        self.sizes = self._lengths + self._has_empty_mask

    def __getitem__(self, index: int) -> Example:
        noise = replace(self.noise, empty_masks=float(self._has_empty_mask[index]))
        sentence = noise.disturb(self.split[index], random.Random(f"{self.seed} {self.epoch} {index}"))
        return Example(int(index), sentence, sentence.masked_tokens(sentence.style))

    def collater(self, samples: Sequence[Example]) -> Batch:
        return self._lexicon.batch([example.sentence for example in samples]) if samples else {}
