"""One update: which network learns in it, at which precision, and whether its numbers are still finite."""

from collections.abc import Iterable
from typing import Any

from fairseq.criterions import FairseqCriterion
from fairseq.optim import FairseqOptimizer, FP16Optimizer, MemoryEfficientFP16Optimizer
from fairseq.optim.amp_optimizer import AMPOptimizer
from torch import Tensor, nn

from ..criterions.schedule import Phase, Schedule
from ..criterions.soft_sampling import SoftSamplingCriterion
from ..criterions.style_discriminator import StyleDiscriminatorCriterion
from ..data.datasets import Batch
from ..data.indexed import IndexedSplit
from ..devices import training_autocast
from .config import MaskedStyleTransferConfig

StepResult = tuple[Tensor, int, dict[str, Any]]


class Diverged(FloatingPointError, RuntimeError):
    """A RuntimeError too, since on any other error in a step fairseq saves the broken state."""


def check_finite(what: str, tensors: Iterable[Tensor]) -> None:
    if not all(tensor.isfinite().all() for tensor in tensors):
        raise Diverged(f"{what} turned NaN or infinite")


class Updater:
    """It holds the bare networks. Those that fairseq passes to a step may be wrapped for data parallel."""

    def __init__(self, cfg: MaskedStyleTransferConfig, model: Any, criterion: FairseqCriterion) -> None:
        self._cfg, self._model, self._criterion = cfg, model, criterion
        self._schedule = Schedule.from_options(cfg)

    def begin(self, update: int, train: IndexedSplit) -> dict[str, Phase]:
        """Make the criterion ready for this update's phase, and return its arguments."""
        phase = self._schedule.phase(update)
        if isinstance(self._criterion, StyleDiscriminatorCriterion):
            if update == self._schedule.reconstruction_updates and self._cfg.discriminator_init == "encoder":
                self._criterion.discriminator.start_from(self._model.encoder)
            return {"phase": phase}
        if isinstance(self._criterion, SoftSamplingCriterion) and phase is Phase.GENERATOR:
            self._criterion.pretrain(self._model, train, self._cfg.seed)
            return {"phase": phase}
        return {}

    def loss(
        self,
        sample: Batch,
        model: nn.Module,
        criterion: FairseqCriterion,
        optimizer: FairseqOptimizer,
        phase: dict[str, Phase],
    ) -> StepResult:
        # The network that only gives its opinion does so without dropout.
        model.train(phase.get("phase") is not Phase.DISCRIMINATOR)
        criterion.train(phase.get("phase") is not Phase.GENERATOR)
        amp = isinstance(optimizer, AMPOptimizer)
        half = isinstance(optimizer, FP16Optimizer | MemoryEfficientFP16Optimizer)
        with training_autocast(sample["target"].device, "fp32" if half else self._cfg.cpu_precision, amp=amp):
            loss, sample_size, log = criterion(model, sample, **phase)
        if not amp and not half:  # under those, fairseq skips an update that overflows
            check_finite("the loss", [loss])
        return loss, sample_size, log

    def step(self, optimizer: FairseqOptimizer, update: int) -> None:
        if isinstance(self._criterion, StyleDiscriminatorCriterion):
            resting = self._model if self._schedule.phase(update) is Phase.DISCRIMINATOR else self._criterion
            _drop_gradients(resting.parameters(), optimizer)
        optimizer.step()

    def check_weights(self) -> None:
        for network in (self._model, self._criterion):
            check_finite("a weight", network.state_dict().values())


def _drop_gradients(parameters: Iterable[nn.Parameter], optimizer: FairseqOptimizer) -> None:
    """Data parallel and --fp16 fill in zero gradients, on which Adam's momentum would move the weights."""
    for parameter in parameters:
        parameter.grad = None
    if isinstance(optimizer, FP16Optimizer):
        for half, full in zip(optimizer.fp16_params, optimizer.fp32_params, strict=True):
            if half.grad is None:
                full.grad = None
