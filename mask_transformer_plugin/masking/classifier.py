"""The BiLSTM self-attention classifier, whose attention shows where a style lies, and its training."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ..nn.batching import map_by_length, pad_tokens
from ..nn.fitting import epochs_for, fit
from ..nn.weights import read_weights, stored_weights
from .settings import MaskerSettings

PADDING, UNKNOWN = 0, 1
_WORDS_PER_BATCH, _ENOUGH_WORDS = 2048, 150
_MOST_WORDS = 50_000
_UNKNOWN_SHARE = 0.05  # words hidden at random, so that the unknown word carries no style

Token = TypeVar("Token")
Answer = TypeVar("Answer")


class Reading(NamedTuple):
    logits: list[float]  # of each style
    probabilities: list[float]
    attention: list[float]  # on each word, summing to 1


def attention_weights(hidden: Tensor, projection: Tensor, query: Tensor, padding: Tensor) -> Tensor:
    """Equation 2. hidden [batch, words, dim], W [inner, dim], w [inner] -> [batch, words]."""
    energies = torch.tanh(hidden @ projection.T) @ query
    return energies.masked_fill(padding, -torch.inf).softmax(dim=-1)


def style_logits(hidden: Tensor, attention: Tensor, output: Tensor) -> Tensor:
    """Equation 3 before its softmax. attention [batch, words], output W' [styles, dim] -> [batch, styles]."""
    return (attention.unsqueeze(-1) * hidden).sum(dim=1) @ output.T


def in_lstm_batches(
    function: Callable[[list[Sequence[str]]], Iterable[Answer]], sentences: Sequence[Sequence[str]]
) -> list[Answer]:
    """Batches have one length where there are enough of it, since an LSTM is much faster without padding."""
    return map_by_length(function, sentences, _WORDS_PER_BATCH, enough=_ENOUGH_WORDS)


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

    @property
    def vocabulary(self) -> Mapping[str, int]:
        """Each known word's id."""
        return self._ids

    def word_id(self, key: str) -> int:
        return self._ids.get(key, UNKNOWN)

    def word_ids(self, keys: Sequence[str]) -> list[int]:
        """An empty sentence reads as one unknown word."""
        find = self._ids.get
        return [find(key, UNKNOWN) for key in keys] or [UNKNOWN]

    def encode(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """Word ids [batch, words], padded on the right."""
        return pad_tokens(list(map(self.word_ids, sentences)), PADDING).to(self.embedding.weight.device)

    @torch.autocast("cpu", enabled=False)  # a CPU with AVX2 alone has no LSTM kernel for bf16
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
        return in_lstm_batches(self._read_batch, sentences)

    def _read_batch(self, sentences: list[Sequence[str]]) -> Iterator[Reading]:
        logits, attention = self(self.encode(sentences))
        weights = (own[: len(keys)] for keys, own in zip(sentences, attention.tolist(), strict=True))
        return map(Reading, logits.tolist(), logits.float().softmax(dim=-1).tolist(), weights)

    def predict(self, sentences: Sequence[Sequence[str]]) -> list[int]:
        return [chances.index(max(chances)) for _, chances, _ in self.read(sentences)]

    def save(self, path: Path, *, half: bool = False) -> None:
        torch.save({"arguments": self._arguments, "weights": stored_weights(self, half=half)}, path)

    @classmethod
    def load(cls, path: Path) -> "AttentionClassifier":
        saved = read_weights(path)
        classifier = cls(**saved["arguments"])
        classifier.load_state_dict(saved["weights"])
        return classifier.eval()


def masker_loss(logits: Tensor, styles: Tensor, weights: Tensor | None = None) -> Tensor:
    """Equation 8. logits [batch, styles], styles [batch], weights [styles]."""
    return functional.cross_entropy(logits, styles, weight=weights, reduction="sum")


def train_classifier(
    sentences: Sequence[Sequence[Sequence[str]]],
    settings: MaskerSettings,
    *,
    seed: int,
    device: torch.device,
    seconds: float = math.inf,
) -> AttentionClassifier:
    """Train on `sentences[style index]`, each a list of word keys."""
    examples = [(keys, style) for style, group in enumerate(sentences) for keys in group]
    counts = Counter(key for keys, _ in examples for key in keys)
    vocabulary = [key for key, count in counts.most_common(_MOST_WORDS) if count > 1]
    torch.manual_seed(seed)
    classifier = AttentionClassifier(
        vocabulary, len(sentences), settings.classifier_dim, settings.classifier_layers
    ).to(device)

    def logits_of(rows: list[Sequence[str]]) -> Tensor:
        ids = classifier.encode(rows)
        hidden = (torch.rand(ids.shape, device=device) < _UNKNOWN_SHARE) & ids.ne(PADDING)
        return classifier(ids.masked_fill(hidden, UNKNOWN))[0]

    fit_classifier(
        classifier,
        logits_of,
        examples,
        num_styles=len(sentences),
        rate=settings.classifier_lr,
        epochs=settings.classifier_epochs,
        seed=seed,
        seconds=seconds,
    )
    return classifier.eval()


def fit_classifier(
    network: nn.Module,
    logits_of: Callable[[list[Sequence[Token]]], Tensor],
    examples: Sequence[tuple[Sequence[Token], int]],
    *,
    num_styles: int,
    rate: float,
    epochs: int | None,
    seed: int,
    seconds: float = math.inf,
) -> None:
    """`examples` are sentences with their styles. Without `epochs`, their number and `seconds` decide."""
    device = next(network.parameters()).device
    weights = style_weights([style for _, style in examples], num_styles).to(device)

    def loss_of(batch: list[int]) -> Tensor:
        styles = torch.tensor([examples[index][1] for index in batch], device=device)
        return masker_loss(logits_of([examples[index][0] for index in batch]), styles, weights)

    seconds = math.inf if epochs else seconds
    lengths, epochs = [len(row) for row, _ in examples], epochs or epochs_for(len(examples))
    fit(network, loss_of, lengths, name="classifier", rate=rate, epochs=epochs, seed=seed, seconds=seconds)


def style_weights(styles: Sequence[int], num_styles: int) -> Tensor:
    """[styles]. They weigh the same in sum, so that a classifier does not favour the largest."""
    sizes = Counter(styles)
    return torch.tensor([len(styles) / num_styles / max(1, sizes[style]) for style in range(num_styles)])
