"""Training against the discriminator: each phase's loss, and which network learns in it."""

from collections.abc import Iterable
from typing import Any

import torch
from fairseq.criterions import register_criterion
from torch import Tensor, nn

from ...data.datasets import Batch
from ...text.subwords import PAD
from ..objective import (
    Log,
    Objective,
    StyleTransferCriterion,
    classification_loss,
    other_styles,
    reconstruction_loss,
)
from ..options import STYLE_CRITERION, StyleCriterionOptions
from ..schedule import Phase, Schedule
from .discriminator import (
    Discriminator,
    Sentences,
    conditional_cases,
    conditional_goal,
    continuous_decode,
    multiclass_cases,
    multiclass_goal,
    with_styles,
)
from .generator import StyleGenerator

# The time of an update against one of reconstruction; measured on Yelp at the paper's sizes.
PHASE_COSTS = {Phase.RECONSTRUCTION: 1.0, Phase.DISCRIMINATOR: 2.2, Phase.GENERATOR: 3.5}
_GROWTH = 4  # tokens by which a soft output may outgrow its source


@register_criterion(STYLE_CRITERION, dataclass=StyleCriterionOptions)
class StyleDiscriminatorCriterion(StyleTransferCriterion):
    """The discriminator lives here and not in the model, so decoding never loads it."""

    def __init__(self, task: Any, discriminator: str, reconstruction_weight: float) -> None:
        super().__init__(task)
        self.num_styles = len(task.styles)
        self.reconstruction_weight = reconstruction_weight
        conditional = str(discriminator) == "conditional"
        self._cases = conditional_cases if conditional else multiclass_cases
        self._goal = conditional_goal if conditional else multiclass_goal
        self.discriminator = Discriminator(
            task.network.config, len(task.target_dictionary), 2 if conditional else self.num_styles + 1
        )

    def forward(
        self, model: StyleGenerator, sample: Batch, phase: Phase = Phase.RECONSTRUCTION
    ) -> tuple[Tensor, int, Log]:
        log: Log = {"ntokens": sample["ntokens"], "nsentences": sample["nsentences"]}
        if phase is Phase.DISCRIMINATOR:
            loss = self.discriminator_loss(model, sample, log)
        else:
            loss = reconstruction_loss(model(**sample["net_input"])[0], sample["target"])
            log |= {"reconstruction_loss": loss.item(), "reconstruction_count": sample["ntokens"]}
            if phase is Phase.GENERATOR:  # algorithm 2
                loss = self.reconstruction_weight * loss + self.style_loss(model, sample, log)
        return loss, sample["nsentences"], log | {"loss": loss.item()}

    def discriminator_loss(self, model: StyleGenerator, sample: Batch, log: Log) -> Tensor:
        """Algorithm 1, as the mean over a sentence's cases."""
        styles = sample["styles"]
        targets = other_styles(styles, self.num_styles)
        with torch.no_grad():
            both = self._decode(model, sample, styles, targets)
        rebuilt, transferred = map(Sentences, both.tokens.chunk(2), both.present.chunk(2))
        real = Sentences(sample["target"], sample["target"].ne(PAD))
        cases = self._cases(real, rebuilt, transferred, styles, targets)
        logits = torch.cat([self.discriminator(case.sentences, case.condition) for case in cases])
        labels = torch.cat([case.labels for case in cases])
        loss = classification_loss(logits, labels)
        log |= {
            "discriminator_loss": loss.item(),
            "discriminator_right": logits.argmax(dim=-1).eq(labels).sum().item(),
            "discriminator_count": len(labels),
        }
        return loss / len(cases)

    def style_loss(self, model: StyleGenerator, sample: Batch, log: Log) -> Tensor:
        """Equation 12 or 13, with a gradient for the generator alone."""
        targets = other_styles(sample["styles"], self.num_styles)
        goal = self._goal(self._decode(model, sample, targets), targets)
        self.discriminator.requires_grad_(False)
        try:
            loss = classification_loss(self.discriminator(goal.sentences, goal.condition), goal.labels)
        finally:
            self.discriminator.requires_grad_(True)
        log |= {"style_loss": loss.item(), "style_count": len(targets)}
        return loss

    def _decode(self, model: StyleGenerator, sample: Batch, *styles: Tensor) -> Sentences:
        """The batch decoded softly into each of `styles` in turn, in one pass."""
        inputs = torch.cat([with_styles(sample["masked_tokens"], each) for each in styles])
        return continuous_decode(model, inputs, sample["target"].size(1) + _GROWTH)


class AdversarialObjective(Objective):
    """Algorithm 3, lines 15 to 22. In each update one network learns, and the other is frozen."""

    def __init__(self, network: StyleGenerator, criterion: StyleDiscriminatorCriterion, options: Any) -> None:
        super().__init__(network, criterion)
        self._options = options
        self._starts_from_encoder = options.discriminator_init == "encoder"

    @property
    def _schedule(self) -> Schedule:
        return Schedule.from_options(self._options)  # --minutes changes it during the run

    def begin(self, update: int, train: Any) -> dict[str, Any]:
        if self._copies_encoder(update):
            self.criterion.discriminator.start_from(self.network.encoder)
        phase = self._schedule.phase(update)
        # The frozen network runs without dropout.
        self.network.train(phase is not Phase.DISCRIMINATOR)
        self.criterion.train(phase is not Phase.GENERATOR)
        return {"phase": phase}

    def _copies_encoder(self, update: int) -> bool:
        return self._starts_from_encoder and update == self._schedule.reconstruction_updates

    def replaced_parameters(self, update: int) -> Iterable[nn.Parameter]:
        return self.criterion.parameters() if self._copies_encoder(update) else ()

    def frozen_parameters(self, update: int) -> Iterable[nn.Parameter]:
        frozen = self.network if self._schedule.phase(update) is Phase.DISCRIMINATOR else self.criterion
        return frozen.parameters()

    def stage(self, update: int) -> str:
        schedule = self._schedule
        if update < schedule.first_round:
            return "reconstruction" if update < schedule.reconstruction_updates else "discriminator warm-up"
        finished = (update - schedule.first_round) // schedule.round_length
        return f"round {finished + 1}, {schedule.phase(update).value}"

    def cost(self, updates: int) -> float:
        return self._schedule.cost(updates, PHASE_COSTS)
