"""The ranker: the masker's classifier and a language model of each style, read together."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..masking.classifier import PADDING, UNKNOWN, AttentionClassifier, in_lstm_batches
from ..nn.weights import read_weights, stored_weights
from .language import LanguageCheck
from .overlap import NgramOverlap
from .protocols import CandidateScores, Scorers, Text
from .style_presence import marked_styles

_SMOOTHING = 2.0  # occurrences added to each word in a style of the mean size


BOUNDARY = PADDING  # opens and ends a sentence
# Ids are in order of frequency, so the commonest words cost little and the rest are seldom needed.
_CUTOFFS = (400, 2500, 12_000)


class StyleLanguageModel(nn.Module):
    """An LSTM that gives each word's probability in a style, from the words before it."""

    def __init__(self, vocabulary_size: int, num_styles: int, dim: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary_size, dim // 2)
        self.styles = nn.Embedding(num_styles, dim // 2)
        for embedding in (self.words, self.styles):
            nn.init.normal_(embedding.weight, std=0.1)
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(dim // 2, dim, batch_first=True)
        cutoffs = [cutoff for cutoff in _CUTOFFS if cutoff < vocabulary_size] or [vocabulary_size - 1]
        self.output = nn.AdaptiveLogSoftmaxWithLoss(
            dim, vocabulary_size, cutoffs, div_value=2, head_bias=True
        )

    @torch.autocast("cpu", enabled=False)  # a CPU with AVX2 alone has no LSTM kernel for bf16
    def forward(self, ids: Tensor, styles: Tensor) -> Tensor:
        """ids [batch, words], styles [batch] -> log-probabilities [batch, words + 1].

        The one after a sentence's last word is that of its end, and those after it are zero.
        """
        before, wanted = (functional.pad(ids, side, value=BOUNDARY) for side in ((1, 0), (0, 1)))
        present = functional.pad(ids.ne(PADDING), (1, 0), value=True)
        states, _ = self.lstm(self.dropout(self.words(before)) + self.styles(styles).unsqueeze(1))
        found = self.output(self.dropout(states[present]), wanted[present]).output
        return torch.zeros_like(wanted, dtype=found.dtype).masked_scatter(present, found)


class Evidence(NamedTuple):
    logits: Tensor  # [batch, styles, 2], of the classifier and of the language model
    words: Tensor  # [batch, styles, words + 1]
    attention: Tensor  # [batch, words]


class Ranker(nn.Module):
    """It scores style, fluency and attribution in one pass, and has the word statistics too."""

    counts: Tensor  # [styles, vocabulary], in the train split
    calibration: Tensor  # [2], the weights of the classifier's logits and of the language model's

    def __init__(self, classifier: AttentionClassifier, dim: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.classifier, self.dim = classifier, dim
        num_styles, vocabulary_size = classifier.output.out_features, classifier.embedding.num_embeddings
        self.language_model = StyleLanguageModel(vocabulary_size, num_styles, dim, dropout)
        self.register_buffer("counts", torch.zeros(num_styles, vocabulary_size, dtype=torch.long))
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))

    def as_scorers(self) -> Scorers:
        return Scorers(style=self, fluency=self, attribution=self, meaning=NgramOverlap(), statistics=self)

    @torch.inference_mode()
    def score(self, texts: Sequence[Text]) -> list[CandidateScores]:
        return in_lstm_batches(self._score_batch, [text.keys for text in texts])

    def _score_batch(self, sentences: list[Sequence[str]]) -> Iterator[CandidateScores]:
        logits, words, attention = self.evidence(sentences)
        styles = (logits * self.calibration).sum(dim=-1).log_softmax(dim=-1)
        rows = zip(map(len, sentences), styles.tolist(), words.cpu().numpy(), attention.tolist(), strict=True)
        for length, chances, table, weights in rows:
            yield CandidateScores(chances, table[:, : (length or 1) + 1], weights[:length])

    @torch.no_grad()
    def evidence(self, sentences: Sequence[Sequence[str]]) -> Evidence:
        """For one batch."""
        styles, ids = (
            torch.arange(len(self.counts), device=self.counts.device),
            self.classifier.encode(sentences),
        )
        words = self.language_model(ids.repeat_interleave(len(styles), dim=0), styles.repeat(len(ids)))
        words = words.float().unflatten(0, (len(ids), len(styles)))
        logits, attention = self.classifier(ids)
        return Evidence(torch.stack([logits.float(), words.sum(dim=2)], dim=2), words, attention)

    def knows(self, key: str) -> bool:
        return self.classifier.word_id(key) != UNKNOWN

    def log_frequencies(self, key: str) -> list[float]:
        return self._log_frequencies[self.classifier.word_id(key)]

    def similarity(self, first: str, second: str) -> float:
        word_id = self.classifier.word_id
        return float(self._directions[word_id(first)].dot(self._directions[word_id(second)]))

    @cached_property
    def marked_styles(self) -> list[bool]:
        return marked_styles(self.counts.cpu().numpy())

    @cached_property
    def language(self) -> LanguageCheck:
        totals = self.counts.sum(dim=0).tolist()
        return LanguageCheck({word: totals[at] for word, at in self.classifier.vocabulary.items()})

    @cached_property
    def _log_frequencies(self) -> list[list[float]]:
        counts = self.counts.cpu().numpy().T.astype(float)
        sizes = counts.sum(axis=0)
        counts[UNKNOWN] = 0  # it stands for many words, of which each is rare
        return np.log(counts / sizes + _SMOOTHING / sizes.mean()).tolist()

    @cached_property
    def _directions(self) -> np.ndarray:
        return nn.functional.normalize(self.language_model.words.weight.detach().float(), dim=1).cpu().numpy()

    def save(self, path: Path, *, half: bool = False) -> None:
        """Without the classifier, which has a file of its own."""
        weights = stored_weights(self, half=half)
        own = {name: tensor for name, tensor in weights.items() if not name.startswith("classifier.")}
        torch.save({"dim": self.dim, "weights": own}, path)

    @classmethod
    def load(cls, path: Path, classifier: AttentionClassifier) -> "Ranker":
        saved = read_weights(path)
        ranker = cls(classifier, saved["dim"])
        ranker.load_state_dict(saved["weights"] | classifier.state_dict(prefix="classifier."))
        return ranker.eval()
