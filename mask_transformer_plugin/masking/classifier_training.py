"""Training a style classifier: the masker's (algorithm 3, lines 1 to 5), or any other."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from .classifier import PADDING, UNKNOWN, AttentionClassifier
from .fitting import epochs_for, fit
from .settings import MaskerSettings

_MOST_WORDS = 50_000
_UNKNOWN_SHARE = 0.05  # words hidden at random, so that the unknown word carries no style

Token = TypeVar("Token")


def masker_loss(logits: Tensor, styles: Tensor, weights: Tensor | None = None) -> Tensor:
    """Equation 8. logits [batch, styles], styles [batch], weights [styles]."""
    return functional.cross_entropy(logits, styles, weight=weights, reduction="sum")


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
    weights = style_weights([style for _, style in examples], num_styles).to(device)

    def loss_of(batch: list[int]) -> Tensor:
        styles = torch.tensor([examples[index][1] for index in batch], device=device)
        return masker_loss(logits_of([examples[index][0] for index in batch]), styles, weights)

    lengths, epochs = [len(row) for row, _ in examples], epochs or epochs_for(len(examples))
    fit(network, loss_of, lengths, name="classifier", rate=rate, epochs=epochs, seed=seed)


def style_weights(styles: Sequence[int], num_styles: int) -> Tensor:
    """[styles]. They weigh the same in sum, so that a classifier does not favour the largest."""
    sizes = Counter(styles)
    return torch.tensor([len(styles) / num_styles / max(1, sizes[style]) for style in range(num_styles)])
