"""The BiLSTM self-attention classifier, whose attention shows where a sentence's style lies."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ..text.batching import batches_by_length, pad_rows
from ..weights import read_weights, stored_weights

PADDING, UNKNOWN = 0, 1
_WORDS_PER_BATCH, _ENOUGH_WORDS = 2048, 150


class Reading(NamedTuple):
    probabilities: list[float]  # of each style
    attention: list[float]  # on each word, summing to 1


def attention_weights(hidden: Tensor, projection: Tensor, query: Tensor, padding: Tensor) -> Tensor:
    """Equation 2. hidden [batch, words, dim], W [inner, dim], w [inner] -> [batch, words]."""
    energies = torch.tanh(hidden @ projection.T) @ query
    return energies.masked_fill(padding, -torch.inf).softmax(dim=-1)


def style_logits(hidden: Tensor, attention: Tensor, output: Tensor) -> Tensor:
    """Equation 3 before its softmax. attention [batch, words], output W' [styles, dim] -> [batch, styles]."""
    return (attention.unsqueeze(-1) * hidden).sum(dim=1) @ output.T


def reading_batches(sentences: Sequence[Sequence[str]]) -> Iterator[list[int]]:
    """Of one length where there are enough, since the LSTM is much faster without padding."""
    return batches_by_length(list(map(len, sentences)), _WORDS_PER_BATCH, enough=_ENOUGH_WORDS)


class AttentionClassifier(nn.Module):
    def __init__(self, vocabulary: Sequence[str], num_styles: int, dim: int, layers: int) -> None:
        super().__init__()
        self._arguments = {
            "vocabulary": list(vocabulary),
            "num_styles": num_styles,
            "dim": dim,
            "layers": layers,
        }
        self._ids = {key: index for index, key in enumerate(vocabulary, start=UNKNOWN + 1)}
        self.embedding = nn.Embedding(len(vocabulary) + 2, dim, padding_idx=PADDING)
        nn.init.normal_(self.embedding.weight[UNKNOWN:], std=0.1)
        self.lstm = nn.LSTM(dim, dim, layers, batch_first=True, bidirectional=True)
        self.projection = nn.Linear(2 * dim, dim, bias=False)
        self.query = nn.Linear(dim, 1, bias=False)
        self.output = nn.Linear(2 * dim, num_styles, bias=False)

    def word_id(self, key: str) -> int:
        return self._ids.get(key, UNKNOWN)

    def encode(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """Word ids [batch, words], padded on the right. An empty sentence reads as one unknown word."""
        find = self._ids.get
        rows = [[find(key, UNKNOWN) for key in keys] or [UNKNOWN] for keys in sentences]
        return torch.from_numpy(pad_rows(rows, PADDING)).to(self.embedding.weight.device)

    def hidden_states(self, ids: Tensor) -> Tensor:
        """Equation 1. ids [batch, words] -> [batch, words, 2 * dim]."""
        embedded = self.embedding(ids)
        lengths = ids.ne(PADDING).sum(dim=1).cpu()
        if lengths.eq(ids.size(1)).all():  # most length-sorted batches; much faster unpacked
            return self.lstm(embedded)[0]
        packed = pack_padded_sequence(embedded, lengths, batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(self.lstm(packed)[0], batch_first=True)[0]

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """ids [batch, words] -> logits [batch, styles], attention [batch, words]."""
        hidden = self.hidden_states(ids)
        attention = attention_weights(hidden, self.projection.weight, self.query.weight[0], ids.eq(PADDING))
        return style_logits(hidden, attention, self.output.weight), attention

    @torch.inference_mode()
    def read(self, sentences: Sequence[Sequence[str]]) -> list[Reading]:
        readings: dict[int, Reading] = {}
        for batch in reading_batches(sentences):
            logits, attention = self(self.encode([sentences[index] for index in batch]))
            rows = zip(batch, logits.float().softmax(dim=-1).tolist(), attention.tolist(), strict=True)
            for index, probabilities, weights in rows:
                readings[index] = Reading(probabilities, weights[: len(sentences[index])])
        return [readings[index] for index in range(len(sentences))]

    def predict(self, sentences: Sequence[Sequence[str]]) -> list[int]:
        return [chances.index(max(chances)) for chances, _ in self.read(sentences)]

    def save(self, path: Path, *, half: bool = False) -> None:
        torch.save({"arguments": self._arguments, "weights": stored_weights(self, half=half)}, path)

    @classmethod
    def load(cls, path: Path) -> "AttentionClassifier":
        saved = read_weights(path)
        classifier = cls(**saved["arguments"])
        classifier.load_state_dict(saved["weights"])
        return classifier.eval()
