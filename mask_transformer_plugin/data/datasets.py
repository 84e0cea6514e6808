"""fairseq datasets over D_mask. Masks are applied here, as batches are built."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq.data import FairseqDataset
from torch import Tensor

from ..corpus.directions import Direction
from ..nn.batching import pad_tokens
from ..text.subwords import EOS, FIRST_STYLE
from .indexed import IndexedSplit
from .sentence import Sentence

Batch = dict[str, Any]


class Example(NamedTuple):
    id: int
    sentence: Sentence
    input_tokens: list[int]


@dataclass(frozen=True)
class Transfers:
    """A batch's sentences and target styles. fairseq would take a list or a tuple apart."""

    sentences: list[Sentence]
    targets: list[int]


@dataclass(frozen=True)
class Noise:
    """On the generator's input, while it learns to reconstruct."""

    word_dropout: float = 0.0  # chance for each unmasked word to vanish without a mask
    mask_widening: float = 0.0  # chance of masking one more word, drawn again after each
    empty_masks: float = 0.0  # chance of a mask that stands for nothing, which teaches deletion

    def apply(self, sentence: Sentence, rng: random.Random) -> list[int]:
        """The generator's input for rebuilding `sentence` in its own style."""
        return self.disturb(sentence, rng).masked_tokens(sentence.style)

    def disturb(self, sentence: Sentence, rng: random.Random) -> Sentence:
        """A mask that stands for nothing falls on a word without subwords."""
        flags = list(sentence.flags)
        while not all(flags) and rng.random() < self.mask_widening:
            flags[_next_to_mask(sentence, flags, rng)] = True
        kept = [
            (word, score, masked)
            for word, score, masked in zip(sentence.words, sentence.scores, flags, strict=True)
            if masked or rng.random() >= self.word_dropout
        ]
        if rng.random() < self.empty_masks:
            kept.insert(rng.randint(0, len(kept)), ((), 0.0, True))
        return Sentence(
            sentence.style, [row[0] for row in kept], [row[1] for row in kept], [row[2] for row in kept]
        )


def _next_to_mask(sentence: Sentence, flags: list[bool], rng: random.Random) -> int:
    """Either a mask's neighbour, so that one mask can stand for "not good", or the next by score."""
    unmasked = [index for index, masked in enumerate(flags) if not masked]
    neighbours = [index for index in unmasked if any(flags[max(0, index - 1) : index + 2])]
    if neighbours and rng.random() < 0.5:
        return rng.choice(neighbours)
    return max(unmasked, key=sentence.scores.__getitem__)


def encoder_input(rows: Sequence[Sequence[int]]) -> dict[str, Tensor]:
    return {"src_tokens": pad_tokens(rows), "src_lengths": torch.tensor([len(row) for row in rows])}


def collate(examples: Sequence[Example]) -> Batch:
    """fairseq's usual fields, each sentence's own style, and its masked form in that style without noise."""
    if not examples:
        return {}
    sentences = [example.sentence for example in examples]
    targets = [sentence.tokens() for sentence in sentences]
    return {
        "id": torch.tensor([example.id for example in examples]),
        "nsentences": len(examples),
        "ntokens": sum(map(len, targets)),
        "net_input": {
            **encoder_input([example.input_tokens for example in examples]),
            "prev_output_tokens": pad_tokens([[EOS, *target[:-1]] for target in targets]),
        },
        "target": pad_tokens(targets),  # [batch, length]
        "styles": torch.tensor([sentence.style for sentence in sentences]),  # [batch]
        "masked_tokens": pad_tokens([sentence.masked_tokens(sentence.style) for sentence in sentences]),
        "transfers": Transfers(sentences, [example.input_tokens[0] - FIRST_STYLE for example in examples]),
    }


def shuffled_by_length(sizes: np.ndarray, seed: int, epoch: int) -> np.ndarray:
    """Indices by length, against padding; shuffled within a length, so that batches mix the styles."""
    shuffled = np.random.default_rng([seed, epoch]).permutation(len(sizes))
    return shuffled[np.argsort(sizes[shuffled], kind="stable")]


class SizedDataset(FairseqDataset):
    sizes: np.ndarray  # [examples], in tokens

    def __len__(self) -> int:
        return len(self.sizes)

    def collater(self, samples: Sequence[Any]) -> Batch:
        return collate(samples)

    def num_tokens(self, index: int) -> int:
        return self.sizes[index]

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.sizes[indices]

    def size(self, index: int) -> int:
        return self.sizes[index]

    def filter_indices_by_size(
        self, indices: np.ndarray, max_sizes: float | tuple[float, ...]
    ) -> tuple[np.ndarray, list[int]]:
        """Given a limit for each side, fairseq would check the sentences one by one in every epoch."""
        return super().filter_indices_by_size(indices, float(np.min(max_sizes)))


class ReconstructionDataset(SizedDataset):
    """Each sentence with its own style, under noise that follows from the seed, epoch and index alone."""

    can_reuse_epoch_itr_across_epochs = False  # each epoch groups the sentences anew

    def __init__(self, split: IndexedSplit, noise: Noise, seed: int) -> None:
        self.split, self.noise, self.seed = split, noise, seed
        self.sizes = split.sizes
        self.epoch = 1

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __getitem__(self, index: int) -> Example:
        sentence = self.split[index]
        rng = random.Random(f"{self.seed} {self.epoch} {index}")
        return Example(int(index), sentence, self.noise.apply(sentence, rng))

    def ordered_indices(self) -> np.ndarray:
        return shuffled_by_length(self.sizes, self.seed, self.epoch)


class TransferDataset(SizedDataset):
    """Each sentence once for each of its directions, or `limit` of those spread evenly."""

    def __init__(
        self, split: IndexedSplit, styles: Sequence[str], directions: Sequence[Direction], limit: int | None
    ) -> None:
        self.split = split
        blocks = []
        for source, target, ids in directions:
            indices = np.flatnonzero(split.styles == styles.index(source))
            blocks.append(np.stack([np.array(ids), indices, np.full(len(ids), styles.index(target))], axis=1))
        self.rows = np.concatenate(blocks)  # [examples, 3]: id, sentence, target style
        if limit is not None and limit < len(self.rows):
            self.rows = self.rows[np.arange(limit) * len(self.rows) // limit]
        self.sizes = split.sizes[self.rows[:, 1]]

    def __getitem__(self, index: int) -> Example:
        example_id, sentence_index, target = self.rows[index].tolist()
        sentence = self.split[sentence_index]
        return Example(example_id, sentence, sentence.masked_tokens(target))

    def ordered_indices(self) -> np.ndarray:
        return np.argsort(self.sizes, kind="stable")
