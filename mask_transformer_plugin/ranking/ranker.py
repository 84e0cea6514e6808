"""The ranker: the masker's classifier and a language model of each style, read together."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..masking.classifier import UNKNOWN, AttentionClassifier
from ..text.batching import batches_by_length
from ..weights import stored_weights
from .language_model import StyleLanguageModel

Keys = Sequence[str]  # a sentence, as the maskers know its words

_WORDS_PER_BATCH = 2048
_SMOOTHING = 2.0  # occurrences added to each word in a style of the mean size


class Verdict(NamedTuple):
    styles: np.ndarray  # [styles], calibrated log-probabilities
    words: np.ndarray  # [styles, words + 1], each word's log-probability in each style, and the end's

    def confidence(self, style: int) -> float:
        return float(np.exp(self.styles[style]))

    def log_odds(self, style: int) -> float:
        return float(self.styles[style] - np.logaddexp.reduce(np.delete(self.styles, style)))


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

    def read(self, sentences: Sequence[Keys]) -> list[Verdict]:
        verdicts: dict[int, Verdict] = {}
        for batch, evidence, words in self.evidence(sentences):
            styles = (evidence @ self.calibration).log_softmax(dim=-1)
            for index, chances, table in zip(batch, styles.cpu().numpy(), words.cpu().numpy(), strict=True):
                verdicts[index] = Verdict(chances, table[:, : max(1, len(sentences[index])) + 1])
        return [verdicts[index] for index in range(len(sentences))]

    @torch.no_grad()
    def evidence(self, sentences: Sequence[Keys]) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """Yield a batch's indices, both networks' logits [batch, styles, 2], and its `Verdict.words`."""
        for batch in batches_by_length(list(map(len, sentences)), _WORDS_PER_BATCH):
            ids = self.classifier.encode([sentences[index] for index in batch])
            styles = (ids.new_full((len(ids),), style) for style in range(len(self.counts)))
            words = torch.stack([self.language_model(ids, style) for style in styles], dim=1)
            yield batch, torch.stack([self.classifier(ids)[0], words.sum(dim=2)], dim=2), words

    def knows(self, key: str) -> bool:
        return self.classifier.word_id(key) != UNKNOWN

    def log_rates(self, key: str) -> np.ndarray:
        """[styles]: the log of the word's share of each style's words."""
        return self._log_rates[self.classifier.word_id(key)]

    def likeness(self, first: str, second: str) -> float:
        """High for words that stand in like places, as opposites do."""
        return float(
            self._directions[self.classifier.word_id(first)]
            @ self._directions[self.classifier.word_id(second)]
        )

    @cached_property
    def _log_rates(self) -> np.ndarray:
        counts = self.counts.cpu().numpy().T.astype(float)
        sizes = counts.sum(axis=0)
        counts[UNKNOWN] = 0  # it stands for many words, of which each is rare
        return np.log(counts / sizes + _SMOOTHING / sizes.mean())

    @cached_property
    def _directions(self) -> np.ndarray:
        return nn.functional.normalize(self.language_model.words.weight.detach(), dim=1).cpu().numpy()

    def save(self, path: Path, *, half: bool = False) -> None:
        """Without the classifier, which has a file of its own."""
        weights = stored_weights(self, half=half)
        own = {name: tensor for name, tensor in weights.items() if not name.startswith("classifier.")}
        torch.save({"dim": self.dim, "weights": own}, path)

    @classmethod
    def load(cls, path: Path, classifier: AttentionClassifier) -> "Ranker":
        saved = torch.load(path, map_location="cpu", weights_only=True)
        ranker = cls(classifier, saved["dim"])
        ranker.load_state_dict(saved["weights"] | classifier.state_dict(prefix="classifier."))
        return ranker.eval()
