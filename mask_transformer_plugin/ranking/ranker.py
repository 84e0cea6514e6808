"""The ranker: the masker's classifier and a language model of each style, read together."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..masking.classifier import UNKNOWN, AttentionClassifier, reading_batches
from ..weights import read_weights, stored_weights
from .language_model import StyleLanguageModel

Keys = Sequence[str]  # a sentence, as the maskers know its words

_SMOOTHING = 2.0  # occurrences added to each word in a style of the mean size


class Verdict(NamedTuple):
    styles: list[float]  # calibrated log-probabilities
    words: np.ndarray  # [styles, words + 1], each word's log-probability in each style, and the end's
    attention: Sequence[float] = ()  # the classifier's, on each word

    @property
    def style(self) -> int:
        return self.styles.index(max(self.styles))

    def confidence(self, style: int) -> float:
        return math.exp(self.styles[style])

    def log_odds(self, style: int) -> float:
        others = [*self.styles[:style], *self.styles[style + 1 :]]
        top = max(others)
        return self.styles[style] - top - math.log(sum(math.exp(other - top) for other in others))


class Evidence(NamedTuple):
    indices: list[int]  # of a batch's sentences
    logits: Tensor  # [batch, styles, 2], of the classifier and of the language model
    words: Tensor  # [batch, styles, words + 1]
    attention: Tensor  # [batch, words]


class Ranker(nn.Module):
    counts: Tensor  # [styles, vocabulary], in the train split
    calibration: Tensor  # [2], the weights of the classifier's logits and of the language model's

    def __init__(self, classifier: AttentionClassifier, dim: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.classifier, self.dim = classifier, dim
        num_styles, vocabulary_size = classifier.output.out_features, classifier.embedding.num_embeddings
        self.language_model = StyleLanguageModel(vocabulary_size, num_styles, dim, dropout)
        self.register_buffer("counts", torch.zeros(num_styles, vocabulary_size, dtype=torch.long))
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))

    @torch.inference_mode()
    def read(self, sentences: Sequence[Keys]) -> list[Verdict]:
        verdicts: dict[int, Verdict] = {}
        for indices, logits, words, attention in self.evidence(sentences):
            styles = (logits * self.calibration).sum(dim=-1).log_softmax(dim=-1)
            rows = zip(indices, styles.tolist(), words.cpu().numpy(), attention.tolist(), strict=True)
            for index, chances, table, weights in rows:
                length = len(sentences[index])
                verdicts[index] = Verdict(chances, table[:, : (length or 1) + 1], weights[:length])
        return [verdicts[index] for index in range(len(sentences))]

    @torch.no_grad()
    def evidence(self, sentences: Sequence[Keys]) -> Iterator[Evidence]:
        styles = torch.arange(len(self.counts), device=self.counts.device)
        for batch in reading_batches(sentences):
            ids = self.classifier.encode([sentences[index] for index in batch])
            words = self.language_model(ids.repeat_interleave(len(styles), dim=0), styles.repeat(len(ids)))
            words = words.float().unflatten(0, (len(ids), len(styles)))
            logits, attention = self.classifier(ids)
            yield Evidence(batch, torch.stack([logits.float(), words.sum(dim=2)], dim=2), words, attention)

    def knows(self, key: str) -> bool:
        return self.classifier.word_id(key) != UNKNOWN

    def log_rates(self, key: str) -> list[float]:
        """The log of the word's share of each style's words."""
        return self._log_rates[self.classifier.word_id(key)]

    def likeness(self, first: str, second: str) -> float:
        """High for words that stand in like places, as opposites do."""
        word_id = self.classifier.word_id
        return float(self._directions[word_id(first)].dot(self._directions[word_id(second)]))

    @cached_property
    def _log_rates(self) -> list[list[float]]:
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
