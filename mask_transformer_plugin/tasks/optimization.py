"""An update: its precision, whether its numbers are still finite, the optimizer and the learning rate."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, FP16Optimizer, MemoryEfficientFP16Optimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig
from fairseq.optim.amp_optimizer import AMPOptimizer
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II
from torch import Tensor, nn

from ..methods.schedule import Phase, Schedule

OPTIMIZER_NAME = "torch_adam"
SCHEDULER_NAME = "phased"
_RAMP_STEPS = 10  # the first steps of a fresh Adam are as large as the rate, whatever the gradient


StepResult = tuple[Tensor, int, dict[str, Any]]


class Diverged(FloatingPointError, RuntimeError):
    """A RuntimeError too, since on any other error in a step fairseq saves the broken state."""


def check_finite(what: str, tensors: Iterable[Tensor]) -> None:
    if not all(tensor.isfinite().all() for tensor in tensors):
        raise Diverged(f"{what} turned NaN or infinite")


def training_loss(
    step: Callable[[], StepResult], optimizer: FairseqOptimizer, autocast: Callable[..., torch.autocast]
) -> StepResult:
    """`autocast` is for weights in 32 bits. Under --amp and --fp16, fairseq skips an overflow."""
    if isinstance(optimizer, FP16Optimizer | MemoryEfficientFP16Optimizer):
        return step()
    amp = isinstance(optimizer, AMPOptimizer)
    with autocast(amp=amp):
        loss, sample_size, log = step()
    if not amp:
        check_finite("the loss", [loss])
    return loss, sample_size, log


def drop_gradients(frozen: Iterable[nn.Parameter], optimizer: FairseqOptimizer) -> None:
    """Data parallel and --fp16 fill in zero gradients, on which Adam's momentum would move the weights."""
    for parameter in frozen:
        parameter.grad = None
    if isinstance(optimizer, FP16Optimizer):
        for half, full in zip(optimizer.fp16_params, optimizer.fp32_params, strict=True):
            if half.grad is None:
                full.grad = None


def update_full_precision_copies(replaced: Iterable[nn.Parameter], optimizer: FairseqOptimizer) -> None:
    """Under --fp16 each step overwrites the weights with the optimizer's own 32-bit copies."""
    if isinstance(optimizer, FP16Optimizer) and (replaced := set(replaced)):
        for half, full in zip(optimizer.fp16_params, optimizer.fp32_params, strict=True):
            if half in replaced:
                full.data.copy_(half.data)


def take_step(optimizer: FairseqOptimizer) -> None:
    if isinstance(optimizer, AMPOptimizer):
        # fairseq unscales through torch's optimizer and steps through its own, so the scaler unscales again.
        optimizer.scaler.step(optimizer.optimizer)
        optimizer.scaler.update()
    else:
        optimizer.step()


@register_optimizer(OPTIMIZER_NAME, dataclass=FairseqAdamConfig)
class TorchAdam(FairseqAdam):
    """fairseq's Adam and its options on torch's fused kernel, which also runs on CPUs."""

    def __init__(self, cfg: FairseqAdamConfig, params: Iterable[torch.nn.Parameter]) -> None:
        FairseqOptimizer.__init__(self, cfg)
        self._optimizer = torch.optim.AdamW(params, fused=True, **self.optimizer_config)


@dataclass
class PhasedRateConfig(FairseqDataclass):
    warmup_updates: int = field(default=200, metadata={"help": "updates over which the rate rises to --lr"})
    generator_lr: float = field(default=1e-4, metadata={"help": "the generator's rate in rounds"})
    discriminator_lr: float = field(default=3e-4, metadata={"help": "the discriminator's rate"})

    lr: Any = II("optimization.lr")
    reconstruction_updates: Any = II("task.reconstruction_updates")
    discriminator_warmup_updates: Any = II("task.discriminator_warmup_updates")
    discriminator_steps: Any = II("task.discriminator_steps")
    generator_steps: Any = II("task.generator_steps")


@register_lr_scheduler(SCHEDULER_NAME, dataclass=PhasedRateConfig)
class PhasedRate(FairseqLRScheduler):
    """Reconstruction rises to --lr and falls to --generator-lr; then each network has a constant rate.

    One network steps at a time, so one rate for the whole optimizer is enough.
    """

    def __init__(self, cfg: PhasedRateConfig, optimizer: FairseqOptimizer) -> None:
        super().__init__(cfg, optimizer)
        self.schedule = Schedule.from_options(cfg)

    def step_update(self, num_updates: int) -> float:
        rate = self.rate(num_updates)
        self.optimizer.set_lr(rate)
        return rate

    def rate(self, update: int) -> float:
        phase = self.schedule.phase(update)
        if phase is not Phase.RECONSTRUCTION:
            full = self.cfg.generator_lr if phase is Phase.GENERATOR else self.cfg.discriminator_lr
            return full * min(1, (self.schedule.steps(update)[phase] + 1) / _RAMP_STEPS)
        peak, total = self.cfg.lr[0], self.schedule.reconstruction_updates
        rise = min(self.cfg.warmup_updates, total // 4)
        if update < rise:
            return peak * (update + 1) / rise
        return peak - max(0, peak - self.cfg.generator_lr) * (update - rise) / (total - rise)
