"""What a method trains for, update by update, and the losses that several methods share."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from fairseq import metrics
from fairseq.criterions import FairseqCriterion
from fairseq.data import FairseqDataset
from torch import Tensor, nn
from torch.nn import functional

from ..data.datasets import Batch
from ..text.subwords import PAD

Log = dict[str, Any]


class Objective:
    """One criterion throughout. A method that trains in stages overrides what differs between them.

    It holds the bare networks. Those that fairseq passes to a step may be wrapped for data parallel.
    """

    bf16_on_gpu = False  # whether it trains under bf16 autocast on a GPU that has it

    def __init__(self, network: Any, criterion: FairseqCriterion) -> None:
        self.network, self.criterion = network, criterion

    def begin(self, update: int, train: FairseqDataset) -> dict[str, Any]:
        """Get ready for the update that follows `update` finished ones. Return the criterion's keywords."""
        return {}

    def replaced_parameters(self, update: int) -> Iterable[nn.Parameter]:
        """Those to which `begin` gave new values for this update."""
        return ()

    def frozen_parameters(self, update: int) -> Iterable[nn.Parameter]:
        """Those that must not move in this update, although they do in others."""
        return ()

    def validation_batch(self, sample: Batch) -> Batch:
        """From a batch of transfers, the one whose loss is the validation loss: each sentence rebuilt."""
        return {**sample, "net_input": {**sample["net_input"], "src_tokens": sample["masked_tokens"]}}

    def stage(self, update: int) -> str:
        """For the log."""
        return "reconstruction"

    def cost(self, updates: int) -> float:
        """The time that the first `updates` updates take, in units of the very first."""
        return updates


def reconstruction_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Mask Transformer's equation 11, over the product in equations 5 and 7. logits [..., vocabulary].

    Over masked words alone, it is Mask and Infill's equation 7.
    """
    return functional.cross_entropy(
        logits.flatten(0, -2).float(), target.flatten(), ignore_index=PAD, reduction="sum"
    )


def classification_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Mask Transformer's equations 9, 10, 12 and 13, which differ in their cases. logits [batch, classes]."""
    return functional.cross_entropy(logits.float(), labels, reduction="sum")


def other_styles(styles: Tensor, num_styles: int) -> Tensor:
    """For each of `styles` [batch], another one at random."""
    return (styles + torch.randint_like(styles, 1, num_styles)) % num_styles


class StyleTransferCriterion(FairseqCriterion):
    """It logs sums of `<part>_loss` and `<part>_count`, which are divided once they are gathered."""

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        """Losses are in bits, as in fairseq: reconstruction for a token, the rest for a sentence."""

        def log_mean(name: str, total: str, count: str, unit: float) -> None:
            if weight := sum(float(log.get(count, 0)) for log in logging_outputs):
                value = sum(float(log.get(total, 0)) for log in logging_outputs) / weight
                metrics.log_scalar(name, value * unit, weight, round=3)

        bits = 1 / math.log(2)
        log_mean("loss", "loss", "nsentences", bits)
        for part in ("reconstruction", "style", "discriminator"):
            log_mean(f"{part}_loss", f"{part}_loss", f"{part}_count", bits)
        log_mean("discriminator_accuracy", "discriminator_right", "discriminator_count", 100)
