"""Training the ranker's language model on the train split, and calibrating its confidence on valid."""

import math
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ..masking.classifier import AttentionClassifier, style_weights
from ..nn.fitting import epochs_for, fit
from .protocols import Keys
from .ranker import Ranker

_RATE, _DIM = 4e-3, 128
_LARGE_CORPUS = 50_000  # sentences
_CALIBRATION_SENTENCES = 5000  # of each style; two weights need no more


def train_ranker(
    classifier: AttentionClassifier,
    sentences: Sequence[Sequence[Keys]],
    *,
    dim: int | None,
    epochs: int | None,
    seed: int,
    seconds: float = math.inf,
) -> Ranker:
    """Train on `sentences[style index]`. Without `epochs`, their number and `seconds` decide."""
    seconds = math.inf if epochs else seconds
    rows, styles = _flatten(sentences)
    is_large, epochs = len(rows) >= _LARGE_CORPUS, epochs or epochs_for(len(rows))
    device = classifier.embedding.weight.device
    torch.manual_seed(seed)
    dropout = 0.0 if epochs == 1 else 0.1 if is_large else 0.3
    ranker = Ranker(classifier, dim or _DIM, dropout)
    for style, group in enumerate(sentences):
        for key, count in Counter(key for keys in group for key in keys).items():
            ranker.counts[style, classifier.word_id(key)] += count
    model = ranker.to(device).language_model

    def loss_of(batch: list[int]) -> Tensor:
        ids = classifier.encode([rows[index] for index in batch])
        return -model(ids, torch.tensor([styles[index] for index in batch], device=device)).sum()

    fit(
        model,
        loss_of,
        list(map(len, rows)),
        name="ranker",
        rate=_RATE,
        epochs=epochs,
        seed=seed,
        seconds=seconds,
    )
    return ranker.eval()


def calibrate(ranker: Ranker, held_out: Sequence[Sequence[Keys]]) -> None:
    rows, styles = _flatten([group[:: 1 + len(group) // _CALIBRATION_SENTENCES] for group in held_out])
    logits, _, _ = ranker.evidence(rows)
    ranker.calibration.copy_(calibration_weights(logits.cpu(), styles))


def calibration_weights(evidence: Tensor, styles: Sequence[int]) -> Tensor:
    """The weights [networks] under which `evidence` [sentences, styles, networks] best predicts `styles`.

    This is temperature scaling, with one temperature for each network. As in Platt's method, the labels
    are softened by about one sentence's worth, or a split without an error would allow any confidence.
    """
    balance, labels = style_weights(styles, evidence.size(1)).double(), torch.tensor(styles)
    logarithms = torch.full((evidence.size(2),), -1.0, dtype=torch.double, requires_grad=True)
    optimizer = torch.optim.LBFGS([logarithms], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        logits = evidence.double() @ logarithms.exp()
        value = functional.cross_entropy(logits, labels, balance, label_smoothing=2 / (len(styles) + 2))
        value.backward()
        return value

    optimizer.step(loss)
    return logarithms.detach().exp().float()


def _flatten(sentences: Sequence[Sequence[Keys]]) -> tuple[list[Keys], list[int]]:
    styles = [style for style, group in enumerate(sentences) for _ in group]
    return [keys for group in sentences for keys in group], styles
