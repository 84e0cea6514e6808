"""The infill method's data: the encoder's word pieces, the whole words that fill masks, and batches."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...data.datasets import Batch, Example, Noise, ReconstructionDataset
from ...data.indexed import IndexedSplit
from ...data.preprocessor import Preprocessor
from ...data.sentence import Sentence
from ...nn.batching import pad_tokens
from ...text.subwords import PAD
from ...text.words import Word, would_join

# Ids of the fill words. The second is fairseq's padding, so that stock criteria skip a word that has no id.
NOTHING, NO_ID, FIRST_WORD = 0, PAD, 2
_MOST_WORDS = 30_000
_A_NUMBER = "10"  # what the encoder reads in place of a corpus's placeholder


@dataclass(frozen=True)
class PieceScheme:
    """A pretrained encoder's tokenizer, as plain data that a checkpoint can hold."""

    tokenizer: str  # the `tokenizers` library's JSON
    mask: int
    padding: int
    opening: list[int]  # such as [CLS]
    closing: list[int]
    longest: int  # the most pieces that the encoder takes


def common_words(sentences: Iterable[Sentence], preprocessor: Preprocessor) -> list[str]:
    """The words that may fill a mask: the corpus's own, so each is well formed and in the corpus's form."""
    counts: Counter[str] = Counter()
    for tokens, count in Counter(word for sentence in sentences for word in sentence.words).items():
        counts[preprocessor.subwords.decode(tokens)] += count
    return [word for word, count in counts.most_common(_MOST_WORDS) if count > 1 and word]


class Lexicon:
    def __init__(self, scheme: PieceScheme, words: Sequence[str], preprocessor: Preprocessor) -> None:
        from tokenizers import Tokenizer

        self.scheme, self.words = scheme, ["", "", *words]
        self._ids = {word: index for index, word in enumerate(words, start=FIRST_WORD)}
        self._subwords, self._form = preprocessor.subwords, preprocessor.form
        self._tokenizer = Tokenizer.from_str(scheme.tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._start_encoding()

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker gets the dataset by pickle, which cannot take the caches."""
        return {name: value for name, value in vars(self).items() if name not in ("_read", "pieces")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_encoding()

    def _start_encoding(self) -> None:
        self._tokenizer.encode_special_tokens = True  # text that looks like one stays text
        self._read = lru_cache(maxsize=1 << 16)(self._read_uncached)
        self.pieces = lru_cache(maxsize=1 << 16)(self._pieces_uncached)

    def word_id(self, word: Sequence[int]) -> int:
        return self._ids.get(self._read(tuple(word)).strip(), NO_ID) if word else NOTHING

    def fill(self, words: Sequence[Sequence[int]], at: int, word_id: int) -> list[Sequence[int]]:
        """`words` with a fill word at `at`, spaced as the word that it replaces or else as the next one."""
        before, after = list(words[:at]), list(words[at + 1 :])
        if word_id == NOTHING:
            return [*before, (), *after]
        text, left = self.words[word_id], self._read(tuple(next(filter(None, reversed(before)), ())))
        model = self._read(tuple(next(filter(None, words[at:]), ())))
        spaced = not left or model.startswith(" ") or would_join(left, text)
        if after and after[0] and would_join(text, right := self._read(tuple(after[0]))):
            after[0] = self._subwords.encode(Word(right, 0, 0, True))
        return [*before, self._subwords.encode(Word(text, 0, 0, spaced)), *after]

    def spellings(self) -> list[tuple[int, ...]]:
        """Each fill word's pieces."""
        return [self.pieces(self._readable(f" {word}")) if word else () for word in self.words]

    def masked_pieces(self, sentence: Sentence) -> list[int]:
        """The sentence as the encoder reads it, with one mask for each flagged word.

        Tokenizers split at spaces first, so encoding from one space to the next, which can be cached, gives
        the pieces of the whole stretch between two masks.
        """
        parts: list[str | None] = []
        for word, masked in zip(sentence.words, sentence.flags, strict=True):
            text = None if masked else self._readable(self._read(tuple(word)))
            # The encoder knows "didn't", not "did n't".
            if text and parts and parts[-1] and (text[0] != " " or text.strip() in self._form.clitics):
                parts[-1] += text.strip()
            else:
                parts.append(text)
        mask = (self.scheme.mask,)
        return [piece for text in parts for piece in (mask if text is None else self.pieces(text))]

    def encoder_input(self, sentences: Sequence[Sentence]) -> dict[str, Tensor]:
        """A sentence that is too long for the encoder takes several rows; its masks stay in order."""
        scheme, rows, owners = self.scheme, [], []
        room = scheme.longest - len(scheme.opening) - len(scheme.closing)
        for index, pieces in enumerate(map(self.masked_pieces, sentences)):
            for start in range(0, max(1, len(pieces)), room):
                rows.append([*scheme.opening, *pieces[start : start + room], *scheme.closing])
                owners.append(index)
        return {
            "pieces": pad_tokens(rows, scheme.padding),  # [rows, length]
            "owners": torch.tensor(owners),  # [rows], each row's sentence
            "styles": torch.tensor([sentence.style for sentence in sentences]),  # [batch]
        }

    def batch(self, sentences: Sequence[Sentence]) -> Batch:
        """fairseq's usual fields for rebuilding the masked words, and whole sentences for the classifier."""
        words = pad_tokens([list(map(self.word_id, sentence.words)) for sentence in sentences])
        flags = pad_tokens([sentence.flags for sentence in sentences], False).bool()
        return {
            "nsentences": len(sentences),
            "ntokens": max(1, int(words[flags].ne(NO_ID).sum())),
            "net_input": self.encoder_input(sentences),
            "target": words[flags],  # [masks]
            "words": words,  # [batch, words]
            "flags": flags,  # [batch, words]
        }

    def _read_uncached(self, word: tuple[int, ...]) -> str:
        return " " * self._subwords.is_spaced(word) + self._subwords.decode(word)

    def _readable(self, word: str) -> str:
        return f" {_A_NUMBER}" if word.strip() == self._form.number_placeholder else word

    def _pieces_uncached(self, text: str) -> tuple[int, ...]:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False).ids)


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
