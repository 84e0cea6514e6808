"""Fitting a training schedule into a number of seconds on this machine."""

import time
from argparse import Namespace
from statistics import median

import numpy as np
import torch
from fairseq import tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

from .criterions.losses import reconstruction_loss
from .criterions.schedule import Schedule
from .devices import default_device, training_autocast
from .models.config import INFILL_ARCHITECTURE
from .tasks.presets import SLIDES_EPOCHS
from .tasks.progress import work

_OVERHEAD = 1.5  # fairseq's bookkeeping, validation and saving, on top of the bare steps
# The rounds' largest share of the time, and the epochs beyond which a small corpus is only learnt by heart.
_LIMITS, _INFILL_LIMITS = (0.3, 60), (0.6, SLIDES_EPOCHS[0])
_PROBE_STEPS = 8


def seconds_per_update(args: Namespace) -> float:
    """Time a few reconstruction steps on a batch of sentences of the mean length."""
    device = default_device()
    cfg = convert_namespace_to_omegaconf(args)
    task = tasks.setup_task(cfg.task)
    model = task.build_model(cfg.model)
    task.load_dataset(args.train_subset)
    dataset = task.dataset(args.train_subset)
    typical = np.argsort(abs(dataset.sizes - dataset.sizes.mean()))[: args.batch_size]
    optimizer = torch.optim.AdamW(model.to(device).parameters(), fused=True)
    seconds = []
    for _ in range(_PROBE_STEPS):
        started = time.monotonic()
        batch = dataset.collater([dataset[index] for index in typical])
        with training_autocast(device, args.cpu_precision):
            logits, _ = model(**{name: tensor.to(device) for name, tensor in batch["net_input"].items()})
            loss = reconstruction_loss(logits, batch["target"].to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()  # waits for a GPU
        seconds.append(time.monotonic() - started)
    return _OVERHEAD * median(seconds[1:])


def fit_schedule(args: Namespace, affordable: float, sentences: int) -> list[str]:
    """fairseq-train's options for work worth `affordable` reconstruction updates, from its defaults."""
    rounds_work = work(Schedule.from_options(args), args.max_update) - args.reconstruction_updates
    share, epochs = _INFILL_LIMITS if args.arch == INFILL_ARCHITECTURE else _LIMITS
    scale = min(1, share * affordable / rounds_work)
    reconstruction = min(affordable - scale * rounds_work, epochs * sentences / args.batch_size)
    return [
        f"--reconstruction-updates={max(1, int(reconstruction))}",
        f"--discriminator-warmup-updates={int(scale * args.discriminator_warmup_updates)}",
        f"--rounds={int(scale * args.rounds)}",
    ]
