"""Timing a method's updates on this machine, so that it can fit a schedule into a number of seconds."""

import time
from argparse import Namespace
from statistics import median

import numpy as np
import torch
from fairseq import tasks, utils
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

from ..nn.devices import default_device, training_autocast

_OVERHEAD = 1.5  # fairseq's bookkeeping, validation and saving, on top of the bare steps
_PROBE_STEPS = 8


def seconds_per_update(args: Namespace) -> float:
    """Time a few updates of the first stage, on a batch of examples of the mean length."""
    device = default_device()
    cfg = convert_namespace_to_omegaconf(args)
    task = tasks.setup_task(cfg.task)
    model = task.build_model(cfg.model).to(device)
    criterion = task.build_criterion(cfg.criterion).to(device)
    task.load_dataset(args.train_subset)
    dataset = task.dataset(args.train_subset)
    typical = np.argsort(abs(dataset.sizes - dataset.sizes.mean()))[: args.batch_size]
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    seconds = []
    for _ in range(_PROBE_STEPS):
        started = time.monotonic()
        batch = dataset.collater([dataset[index] for index in typical])
        with training_autocast(device, args.cpu_precision):
            loss, _, _ = criterion(model, utils.apply_to_sample(lambda tensor: tensor.to(device), batch))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()  # waits for a GPU
        seconds.append(time.monotonic() - started)
    return _OVERHEAD * median(seconds[1:])
