"""AC-MLM-SS: the reconstruction loss, and a frozen classifier's loss on softly sampled words."""

import logging
import math
from typing import Any

import torch
from fairseq import utils
from fairseq.criterions import FairseqCriterion
from torch import Tensor

from ...data.datasets import Batch
from ...data.indexed import IndexedSplit
from ...errors import InputError
from ...masking.classifier import fit_classifier
from ...nn.batching import pad_tokens
from ..objective import (
    Log,
    Objective,
    StyleTransferCriterion,
    classification_loss,
    other_styles,
    reconstruction_loss,
)
from ..schedule import Phase, Schedule
from .infiller import Infiller
from .piece_cnn import PieceCNN

logger = logging.getLogger(__name__)

# The time of an update against one of reconstruction; measured on Yelp with two trained layers.
PHASE_COSTS = {Phase.RECONSTRUCTION: 1.0, Phase.GENERATOR: 1.4}
_CLASSIFIER_SENTENCES = 150_000
_CLASSIFIER_LR = 2e-3
_FAIR_SHARE = 0.01  # of a style's fills; a word pays nothing up to this
_MEMORY = 0.9  # of the running mean of those shares, from one update to the next


def soft_sample(logits: Tensor, temperature: float) -> Tensor:
    """Mask and Infill's equation 11. logits [masks, words]."""
    return (logits.float() / temperature).softmax(dim=-1)


def infill_loss(reconstruction: Tensor, attribute: Tensor, eta: float) -> Tensor:
    """Mask and Infill's equation 10."""
    return reconstruction + eta * attribute


def overuse_loss(fills: Tensor, shares: Tensor) -> Tensor:
    """Ours, against a few words for everything. fills, and their style's recent `shares`: [masks, words]."""
    return (fills * (shares / _FAIR_SHARE).clamp(min=1).log()).sum()


class SoftSamplingCriterion(StyleTransferCriterion):
    """What `--criterion style_discriminator` means for `--arch mask_infill`."""

    is_trained: Tensor
    shares: Tensor  # [styles, words]

    def __init__(self, task: Any, model: Infiller, *, eta: float, temperature: float, overuse: float) -> None:
        super().__init__(task)
        if not 0 <= eta < math.inf or not 0 < temperature < math.inf:
            raise InputError(f"--eta must be at least 0 and --tau above 0; got {eta} and {temperature}")
        if not 0 <= overuse < math.inf:
            raise InputError(f"--overuse-weight must be at least 0; got {overuse}")
        self.num_styles, self.eta, self.temperature, self.overuse = (
            len(task.styles),
            eta,
            temperature,
            overuse,
        )
        self.register_buffer("shares", torch.zeros(model.word_bias.shape))
        self.classifier = PieceCNN(model.lexicon.spellings(), self.num_styles).requires_grad_(False)
        self.register_buffer("is_trained", torch.tensor(False))

    def pretrain(self, model: Infiller, train: IndexedSplit, seed: int) -> None:
        """Train the classifier on real sentences, once: checkpoints hold it from then on."""
        if self.is_trained:
            return
        logger.info("training the classifier for soft sampling")
        sentences = train.spread(_CLASSIFIER_SENTENCES)
        examples = [(list(map(model.lexicon.word_id, each.words)), each.style) for each in sentences]
        dtype, device = self.classifier.embedding.dtype, self.is_trained.device
        self.classifier.float().start_from(model.encoder.model.get_input_embeddings().weight)
        fit_classifier(
            self.classifier.requires_grad_(True).train(),
            lambda rows: self.classifier(pad_tokens(rows).to(device)),
            examples,
            num_styles=self.num_styles,
            rate=_CLASSIFIER_LR,
            epochs=None,
            seed=seed,
        )
        self.classifier.zero_grad()
        self.classifier.requires_grad_(False).to(dtype)
        self.is_trained.fill_(True)

    def forward(
        self, model: Infiller, sample: Batch, phase: Phase = Phase.RECONSTRUCTION
    ) -> tuple[Tensor, int, Log]:
        """Mask and Infill's algorithm 1, lines 10 to 14."""
        pieces, owners, styles = (sample["net_input"][name] for name in ("pieces", "owners", "styles"))
        wanted = [styles, other_styles(styles, self.num_styles)] if phase is Phase.GENERATOR else [styles]
        logits = model.logits_for_styles(pieces, owners, torch.stack(wanted))
        loss = reconstruction_loss(logits[0], sample["target"])
        log: Log = {name: sample[name] for name in ("ntokens", "nsentences")}
        log |= {"reconstruction_loss": loss.item(), "reconstruction_count": sample["ntokens"]}
        if phase is Phase.GENERATOR:
            attribute = self.attribute_loss(sample, logits[1], wanted[1])
            log |= {"style_loss": attribute.item(), "style_count": len(styles)}
            loss = infill_loss(loss, attribute, self.eta)
            if self.overuse:
                targets = wanted[1][sample["flags"].nonzero()[:, 0]]
                loss = loss + self.overuse * self._overuse(logits[1], targets, sample.get("is_dummy", False))
        return loss, sample["nsentences"], log | {"loss": loss.item()}

    def attribute_loss(self, sample: Batch, logits: Tensor, targets: Tensor) -> Tensor:
        """Mask and Infill's equation 9."""
        fills = soft_sample(logits, self.temperature)
        return classification_loss(self.classifier.eval()(sample["words"], sample["flags"], fills), targets)

    def _overuse(self, logits: Tensor, targets: Tensor, is_dummy: bool) -> Tensor:
        """logits [masks, words], targets [masks]."""
        fills = logits.float().softmax(dim=-1)
        sums = torch.zeros_like(self.shares, dtype=fills.dtype)
        if not is_dummy:
            sums.index_add_(0, targets, fills.detach())
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            torch.distributed.all_reduce(sums)  # data parallel shares gradients, but not buffers
        masks = sums.sum(dim=1)
        is_usable = masks > 0  # false too for NaN, from an overflow in 16 bits
        for style in is_usable.nonzero().flatten().tolist():
            self.shares[style].lerp_((sums[style] / masks[style]).to(self.shares), 1 - _MEMORY)
        return overuse_loss(fills, self.shares[targets])


class InfillObjective(Objective):
    """Reconstruction of the masked words, and then soft sampling if the criterion has it."""

    def __init__(self, network: Infiller, criterion: FairseqCriterion, options: Any) -> None:
        super().__init__(network, criterion)
        self._options = options

    def begin(self, update: int, train: Any) -> dict[str, Any]:
        has_rounds = isinstance(self.criterion, SoftSamplingCriterion)
        if not has_rounds or update < self._options.reconstruction_updates:
            return {}
        self.criterion.pretrain(self.network, train.split, self._options.seed)
        self.criterion.eval()
        return {"phase": Phase.GENERATOR}

    def validation_batch(self, sample: Batch) -> Batch:
        batch = self.network.lexicon.batch(sample["transfers"].sentences)
        return utils.apply_to_sample(lambda tensor: tensor.to(sample["target"].device), batch)

    def stage(self, update: int) -> str:
        return "reconstruction" if update < self._options.reconstruction_updates else "soft sampling"

    def cost(self, updates: int) -> float:
        return Schedule.from_options(self._options).cost(updates, PHASE_COSTS)
