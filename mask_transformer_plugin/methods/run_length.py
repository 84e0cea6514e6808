"""How long each stage of a run lasts, from the corpus's size and the user's limits."""

import math
import os
from argparse import Namespace
from collections.abc import Mapping

import numpy as np

from ..data.datasets import Noise, ReconstructionDataset, SizedDataset
from ..data.prepared import PreparedFolder
from ..errors import InputError
from .budget import BudgetRules
from .checkpoints import Checkpoint
from .options import STYLE_CRITERION, fill, is_stock_command
from .schedule import SCHEDULE_OPTIONS, Phase

DROPOUT = 0.1
EPOCHS_WITHOUT_DROPOUT = 4  # until a model has seen its corpus a few times, dropout only slows it


def is_launched_by_torchrun() -> bool:
    """By fairseq's own test, which it makes only after parsing."""
    return all(name in os.environ for name in ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", "RANK"))


def training_processes(args: Namespace) -> int:
    """`mask-transformer train` has one, whatever the environment says."""
    if is_stock_command(args) and args.distributed_init_method is None and is_launched_by_torchrun():
        return int(os.environ["WORLD_SIZE"])
    return args.distributed_world_size


def goes_on(args: Namespace) -> bool:
    """Whether a run that loads a checkpoint keeps its update count, and does not only take its weights."""
    return not (args.reset_optimizer or args.finetune_from_model)


def settle_epochs(args: Namespace, dataset: SizedDataset, resumed: Checkpoint | None) -> int:
    """Turn --max-epoch into --max-update, since only that limit ends with a validation and a save.

    Return the updates in the first epoch.
    """
    sizes, batches = dataset.sizes, _batches_per_process(args, dataset)
    per_epoch = _updates_in(args, 1, batches)
    if args.max_epoch > 0:
        updates, first, done = 0, 1, 0
        if resumed and goes_on(args):
            updates = resumed.updates
        if resumed and not (args.reset_dataloader or args.finetune_from_model):
            first, done = resumed.epoch, resumed.batches_done
        for epoch in range(first, args.max_epoch + 1):
            if updates >= args.max_update > 0:
                break
            dataset.set_epoch(epoch)
            if not np.array_equal(sizes, dataset.sizes):  # noise can change them
                sizes, batches = dataset.sizes, _batches_per_process(args, dataset)
            updates += _updates_in(args, epoch, batches, done if epoch == first else 0)
        if not updates:
            raise InputError(f"--max-epoch {args.max_epoch} leaves nothing to train from epoch {first} on")
        args.max_update, args.max_epoch = min(updates, args.max_update or updates), 0
    return per_epoch


def _batches_per_process(args: Namespace, dataset: SizedDataset) -> int:
    indices = dataset.ordered_indices()
    if args.max_tokens is not None:
        indices, _ = dataset.filter_indices_by_size(indices, args.max_tokens)
    multiple = args.required_batch_size_multiple
    batches = dataset.batch_by_size(indices, args.max_tokens, args.batch_size, multiple)
    if not batches:
        raise InputError(f"no sentence fits into --max-tokens {args.max_tokens}")
    whole = math.floor if args.grouped_shuffling else math.ceil
    return whole(len(batches) / training_processes(args))


def _updates_in(args: Namespace, epoch: int, batches: int, done: int = 0) -> int:
    """Those that are left of an epoch after `done` of its batches."""
    group = args.update_freq[min(epoch, len(args.update_freq)) - 1]
    updates = (batches - 1) // group if args.skip_remainder_batch else math.ceil(batches / group)
    if updates < 1:  # fairseq would go round for ever
        raise InputError("without its remainder, an epoch has no batch; lower --batch-size or --update-freq")
    return max(0, updates - math.ceil(done / group))


def plain_sentences(args: Namespace, prepared: PreparedFolder) -> ReconstructionDataset:
    """The train split, for counting its batches."""
    return ReconstructionDataset(prepared.split(args.train_subset), Noise(), args.seed)


def keep_schedule(args: Namespace, resumed: Checkpoint | None) -> None:
    """A run that is given more updates keeps its phases where they were."""
    if resumed and goes_on(args) and args.criterion == STYLE_CRITERION:
        fill(args, **{name: resumed.options["task"][name] for name in SCHEDULE_OPTIONS})


def settle_one_stage(args: Namespace, updates: int) -> None:
    """For a run without rounds. It has `updates` updates, unless the user limits them."""
    args.max_update = args.max_update or args.reconstruction_updates or updates
    args.reconstruction_updates = args.max_update
    fill(args, discriminator_warmup_updates=0, discriminator_steps=0, generator_steps=1)
    fill(args, generator_lr=args.lr[0], discriminator_lr=0.0)  # for the scheduler: a constant rate


def settle_two_stages(
    args: Namespace, per_epoch: int, reconstruction: int, *, rounds_share: float, warmup_is_given: bool
) -> None:
    """Fill in `reconstruction_updates` and `max_update`, each from the other or from `reconstruction`.

    If the user limits the updates, the rounds get at most `rounds_share` of them.
    """
    if args.criterion != STYLE_CRITERION:
        settle_one_stage(args, reconstruction)
    else:
        if args.init_generator:
            fill(args, reconstruction_updates=0)
        round_length = args.discriminator_steps + args.generator_steps
        in_rounds = args.discriminator_warmup_updates + args.rounds * round_length
        if limit := args.max_update:
            fill(args, reconstruction_updates=limit - min(in_rounds, int(rounds_share * limit)))
            if not warmup_is_given:
                left = max(0, limit - args.reconstruction_updates)
                args.discriminator_warmup_updates = min(args.discriminator_warmup_updates, left * 2 // 5)
        fill(args, reconstruction_updates=reconstruction)
        args.max_update = limit or args.reconstruction_updates + (in_rounds if args.rounds else 0)
        if not args.max_update:  # which fairseq reads as no limit
            raise InputError("there is nothing to train: no reconstruction updates and no rounds")
    fill(args, dropout=0.0 if args.reconstruction_updates / per_epoch <= EPOCHS_WITHOUT_DROPOUT else DROPOUT)


def settle_intervals(args: Namespace, per_epoch: int, *, least: int = 50) -> None:
    """Rounds change the model quickly, so validate often, however short the epochs; `least` updates apart."""
    in_rounds = args.max_update - args.reconstruction_updates
    fifties = max((in_rounds or args.max_update) // 200, math.ceil(args.max_update / 2000))
    fill(args, save_interval_updates=min(500, max(50 * fifties, least)))
    if args.stop_min_lr >= 0:  # it ends a run between epochs, without a save of its own
        fill(args, save_interval=1)
    epochs_between = math.ceil(200 / per_epoch)
    fill(args, save_interval=epochs_between, validate_interval=epochs_between)


def two_stage_rules(
    args: Namespace,
    sentences: int,
    *,
    costs: Mapping[Phase, float],
    rounds_share: float,
    fewest_updates: int,
    most_epochs: int,
) -> BudgetRules:
    """From the default schedule in `args`. Without a second stage, the first never grows."""
    per_epoch = math.ceil(sentences / args.batch_size)
    most = most_epochs * per_epoch if args.rounds else args.reconstruction_updates
    return BudgetRules(
        min(fewest_updates, args.reconstruction_updates, most),
        most,
        args.discriminator_warmup_updates,
        args.rounds,
        rounds_share,
        {phase.value: cost for phase, cost in costs.items()},
        DROPOUT,
        EPOCHS_WITHOUT_DROPOUT * per_epoch,
    )
