"""The ranker: the masker's classifier and a language model of each style, read together."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..masking.classifier import UNKNOWN, AttentionClassifier
from ..nn.weights import read_weights, stored_weights
from .language import LanguageCheck
from .language_model import StyleLanguageModel
from .memo import Memo
from .overlap import NgramOverlap
from .protocols import CandidateScores, Keys, Scorers, Text
from .style_presence import marked_styles

_SMOOTHING = 2.0  # occurrences added to each word in a style of the mean size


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
        self.memo = Memo[Keys, CandidateScores]()

    def as_scorers(self) -> Scorers:
        return Scorers(style=self, fluency=self, attribution=self, meaning=NgramOverlap(), statistics=self)

    def score(self, texts: Sequence[Text]) -> list[CandidateScores]:
        return self.memo.answers([text.keys for text in texts], self._score)

    @torch.inference_mode()
    def _score(self, sentences: Sequence[Keys]) -> list[CandidateScores]:
        if not sentences:
            return []
        logits, words, attention = self.evidence(sentences)
        styles = (logits * self.calibration).sum(dim=-1).log_softmax(dim=-1)
        return list(map(CandidateScores, styles.tolist(), words, attention))

    @torch.no_grad()
    def evidence(
        self, sentences: Sequence[Sequence[str]]
    ) -> tuple[Tensor, list[np.ndarray], list[list[float]]]:
        """The classifier's logits and the language model's [sentences, styles, 2], and then each sentence's
        `words` and `attention`, as in `CandidateScores`.
        """
        words = self.language_model.in_every_style(list(map(self.classifier.word_ids, sentences)))
        readings = self.classifier.read(sentences)
        logits = np.stack([[each.logits for each in readings], [each.sum(axis=1) for each in words]], axis=2)
        return torch.from_numpy(logits).to(self.calibration), words, [each.attention for each in readings]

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
