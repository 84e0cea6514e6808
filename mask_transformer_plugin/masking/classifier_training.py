"""Training a style classifier: the masker's (algorithm 3, lines 1 to 5), or any other."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from .classifier import PADDING, UNKNOWN, AttentionClassifier
from .settings import MaskerSettings

_BATCH_SIZE = 128
_LEAST_UPDATES = 400  # a small corpus gets more epochs
_MOST_EPOCHS = 20
_MOST_WORDS = 50_000
_UNKNOWN_SHARE = 0.05  # words hidden at random, so that the unknown word carries no style

Token = TypeVar("Token")


def masker_loss(logits: Tensor, styles: Tensor, style_weights: Tensor | None = None) -> Tensor:
    """Equation 8. logits [batch, styles], styles [batch], style_weights [styles]."""
    return functional.cross_entropy(logits, styles, weight=style_weights, reduction="sum")


def train_classifier(
    sentences: Sequence[Sequence[Sequence[str]]], settings: MaskerSettings, *, seed: int, device: torch.device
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
) -> None:
    """`examples` are sentences with their styles. Without `epochs`, their number decides."""
    device = next(network.parameters()).device
    per_epoch = math.ceil(len(examples) / _BATCH_SIZE)
    epochs = epochs or min(_MOST_EPOCHS, math.ceil(_LEAST_UPDATES / per_epoch))
    updates = epochs * per_epoch
    optimizer = torch.optim.Adam(network.parameters(), lr=rate, fused=True)
    decay = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda update: min(1, 2 * (1 - update / updates)))
    # Styles weigh the same, so that the classifier does not favour the largest.
    sizes = Counter(style for _, style in examples)
    weights = torch.tensor(
        [len(examples) / num_styles / max(1, sizes[style]) for style in range(num_styles)], device=device
    )

    batches = _batches([len(row) for row, _ in examples], epochs, random.Random(seed))
    for batch in tqdm(batches, "training the classifier", updates, mininterval=2, leave=False):
        logits = logits_of([examples[index][0] for index in batch])
        styles = torch.tensor([examples[index][1] for index in batch], device=device)
        optimizer.zero_grad()
        (masker_loss(logits, styles, weights) / len(batch)).backward()
        optimizer.step()
        decay.step()


def _batches(lengths: Sequence[int], epochs: int, rng: random.Random) -> Iterator[list[int]]:
    for _ in range(epochs):
        order = sorted(range(len(lengths)), key=lambda index: (lengths[index], rng.random()))
        batches = [order[start : start + _BATCH_SIZE] for start in range(0, len(order), _BATCH_SIZE)]
        rng.shuffle(batches)
        yield from batches
