"""The paper's losses, each summed over the batch, and the labels that each discriminator learns."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..models.continuous import Sentences
from ..text.subwords import PAD

TRANSFERRED = 0  # the multi-class discriminator's class for transfers; style s is class s + 1


class Case(NamedTuple):
    """Sentences for the discriminator, and the answers wanted from it."""

    sentences: Sentences
    condition: Tensor | None  # [batch], the styles shown to the conditional discriminator
    labels: Tensor  # [batch]


def reconstruction_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Equation 11, over the product in equations 5 and 7. logits [..., vocabulary].

    Over masked words alone, it is Mask and Infill's equation 7.
    """
    return functional.cross_entropy(
        logits.flatten(0, -2).float(), target.flatten(), ignore_index=PAD, reduction="sum"
    )


def judgement_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Equations 9, 10, 12 and 13, which differ only in their cases. logits [batch, classes]."""
    return functional.cross_entropy(logits.float(), labels, reduction="sum")


def other_styles(styles: Tensor, num_styles: int) -> Tensor:
    """For each of `styles` [batch], another one at random."""
    return (styles + torch.randint_like(styles, 1, num_styles)) % num_styles


def multiclass_cases(
    real: Sentences, rebuilt: Sentences, transferred: Sentences, styles: Tensor, targets: Tensor
) -> list[Case]:
    """Algorithm 1, lines 11 and 12, for equation 10."""
    return [
        Case(real, None, styles + 1),
        Case(rebuilt, None, styles + 1),
        Case(transferred, None, torch.full_like(targets, TRANSFERRED)),
    ]


def conditional_cases(
    real: Sentences, rebuilt: Sentences, transferred: Sentences, styles: Tensor, targets: Tensor
) -> list[Case]:
    """Algorithm 1, lines 15 and 16, for equation 9."""
    true, false = torch.ones_like(styles), torch.zeros_like(styles)
    return [
        Case(real, styles, true),
        Case(rebuilt, styles, true),
        Case(real, targets, false),
        Case(transferred, targets, false),
    ]


def conditional_goal(transferred: Sentences, targets: Tensor) -> Case:
    """Equation 12: the transfer should pass as true for its target style."""
    return Case(transferred, targets, torch.ones_like(targets))


def multiclass_goal(transferred: Sentences, targets: Tensor) -> Case:
    """Equation 13: the transfer should be put in its target style's class."""
    return Case(transferred, None, targets + 1)
