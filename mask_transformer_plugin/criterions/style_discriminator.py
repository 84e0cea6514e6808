"""The criterion that holds the discriminator and gives each phase its loss."""

import math
from dataclasses import dataclass, field
from typing import Any, Optional

import torch
from fairseq import metrics
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from torch import Tensor

from ..data.datasets import Batch
from ..models.continuous import Sentences, continuous_decode, with_styles
from ..models.discriminator import Discriminator
from ..models.generator import StyleGenerator
from ..text.subwords import PAD
from . import losses
from .schedule import Phase

CRITERION_NAME = "style_discriminator"
_GROWTH = 4  # tokens by which a soft output may outgrow its source

Log = dict[str, Any]


@dataclass
class StyleDiscriminatorConfig(FairseqDataclass):
    discriminator: ChoiceEnum(["multiclass", "conditional"]) = field(  # type: ignore[valid-type]
        default="multiclass", metadata={"help": "the kind of discriminator"}
    )
    reconstruction_weight: float = field(
        default=0.25, metadata={"help": "weight of the reconstruction loss against the style loss, in rounds"}
    )
    eta: float = field(default=8.0, metadata={"help": "mask_infill: weight of the classifier's loss"})
    tau: float = field(default=1.0, metadata={"help": "mask_infill: temperature of soft sampling"})
    overuse_weight: Optional[float] = field(  # noqa: UP045 (fairseq does not know `float | None`)
        default=None, metadata={"help": "mask_infill: weight of the loss on words that fill too many masks"}
    )


@register_criterion(CRITERION_NAME, dataclass=StyleDiscriminatorConfig)
class StyleDiscriminatorCriterion(FairseqCriterion):
    """The discriminator lives here and not in the model, so decoding never loads it."""

    def __init__(self, task: Any, discriminator: str, reconstruction_weight: float) -> None:
        super().__init__(task)
        self.num_styles = len(task.styles)
        self.reconstruction_weight = reconstruction_weight
        conditional = str(discriminator) == "conditional"
        self._cases = losses.conditional_cases if conditional else losses.multiclass_cases
        self._goal = losses.conditional_goal if conditional else losses.multiclass_goal
        self.discriminator = Discriminator(
            task.generator_config, len(task.target_dictionary), 2 if conditional else self.num_styles + 1
        )

    def forward(
        self, model: StyleGenerator, sample: Batch, phase: Phase = Phase.RECONSTRUCTION
    ) -> tuple[Tensor, int, Log]:
        log: Log = {"ntokens": sample["ntokens"], "nsentences": sample["nsentences"]}
        if phase is Phase.DISCRIMINATOR:
            loss = self.discriminator_loss(model, sample, log)
        else:
            loss = losses.reconstruction_loss(model(**sample["net_input"])[0], sample["target"])
            log |= {"reconstruction_loss": loss.item(), "reconstruction_count": sample["ntokens"]}
            if phase is Phase.GENERATOR:  # algorithm 2
                loss = self.reconstruction_weight * loss + self.style_loss(model, sample, log)
        return loss, sample["nsentences"], log | {"loss": loss.item()}

    def discriminator_loss(self, model: StyleGenerator, sample: Batch, log: Log) -> Tensor:
        """Algorithm 1, as the mean over a sentence's cases."""
        styles = sample["styles"]
        targets = losses.other_styles(styles, self.num_styles)
        with torch.no_grad():
            both = self._decode(model, sample, styles, targets)
        rebuilt, transferred = map(Sentences, both.tokens.chunk(2), both.present.chunk(2))
        real = Sentences(sample["target"], sample["target"].ne(PAD))
        cases = self._cases(real, rebuilt, transferred, styles, targets)
        logits = torch.cat([self.discriminator(case.sentences, case.condition) for case in cases])
        labels = torch.cat([case.labels for case in cases])
        loss = losses.judgement_loss(logits, labels)
        log |= {
            "discriminator_loss": loss.item(),
            "discriminator_right": logits.argmax(dim=-1).eq(labels).sum().item(),
            "discriminator_count": len(labels),
        }
        return loss / len(cases)

    def style_loss(self, model: StyleGenerator, sample: Batch, log: Log) -> Tensor:
        """Equation 12 or 13, with a gradient for the generator alone."""
        targets = losses.other_styles(sample["styles"], self.num_styles)
        goal = self._goal(self._decode(model, sample, targets), targets)
        self.discriminator.requires_grad_(False)
        try:
            loss = losses.judgement_loss(self.discriminator(goal.sentences, goal.condition), goal.labels)
        finally:
            self.discriminator.requires_grad_(True)
        log |= {"style_loss": loss.item(), "style_count": len(targets)}
        return loss

    def _decode(self, model: StyleGenerator, sample: Batch, *styles: Tensor) -> Sentences:
        """The batch decoded softly into each of `styles` in turn, in one pass."""
        inputs = torch.cat([with_styles(sample["masked_tokens"], each) for each in styles])
        return continuous_decode(model, inputs, sample["target"].size(1) + _GROWTH)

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

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
