"""Training the attention classifier (algorithm 3, lines 1 to 5)."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from .classifier import PADDING, UNKNOWN, AttentionClassifier
from .settings import MaskerSettings

_BATCH_SIZE = 128
_LEAST_UPDATES = 400  # a small corpus gets more epochs
_MOST_EPOCHS = 20
_MOST_WORDS = 50_000
_UNKNOWN_SHARE = 0.05  # words hidden at random, so that the unknown word carries no style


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

    per_epoch = math.ceil(len(examples) / _BATCH_SIZE)
    epochs = settings.classifier_epochs or min(_MOST_EPOCHS, math.ceil(_LEAST_UPDATES / per_epoch))
    updates = epochs * per_epoch
    optimizer = torch.optim.Adam(classifier.parameters(), lr=settings.classifier_lr, fused=True)
    decay = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda update: min(1, 2 * (1 - update / updates)))
    # Styles weigh the same, so that the classifier does not favour the largest.
    weights = torch.tensor(
        [len(examples) / len(sentences) / len(group) for group in sentences], device=device
    )

    batches = _batches([len(keys) for keys, _ in examples], epochs, random.Random(seed))
    for batch in tqdm(batches, "training the classifier", updates, mininterval=2, leave=False):
        ids = classifier.encode([examples[index][0] for index in batch])
        hidden = (torch.rand(ids.shape, device=device) < _UNKNOWN_SHARE) & ids.ne(PADDING)
        logits, _ = classifier(ids.masked_fill(hidden, UNKNOWN))
        styles = torch.tensor([examples[index][1] for index in batch], device=device)
        optimizer.zero_grad()
        (masker_loss(logits, styles, weights) / len(batch)).backward()
        optimizer.step()
        decay.step()
    return classifier.eval()


def _batches(lengths: Sequence[int], epochs: int, rng: random.Random) -> Iterator[list[int]]:
    for _ in range(epochs):
        order = sorted(range(len(lengths)), key=lambda index: (lengths[index], rng.random()))
        batches = [order[start : start + _BATCH_SIZE] for start in range(0, len(order), _BATCH_SIZE)]
        rng.shuffle(batches)
        yield from batches
