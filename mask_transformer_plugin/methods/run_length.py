"""How long each stage of a run lasts, from the corpus's size and the user's limits."""

import math
import os
from argparse import Namespace
from collections.abc import Mapping

from fairseq.data import FairseqDataset

from ..data.datasets import Noise, ReconstructionDataset
from ..data.prepared import PreparedFolder
from ..errors import InputError
from .budget import BudgetRules
from .checkpoints import Checkpoint
from .options import STYLE_CRITERION, fill
from .schedule import SCHEDULE_OPTIONS, Phase

DROPOUT = 0.1
EPOCHS_WITHOUT_DROPOUT = 4  # until a model has seen its corpus a few times, dropout only slows it


def updates_per_epoch(args: Namespace, dataset: FairseqDataset) -> int:
    indices = dataset.ordered_indices()
    if args.max_tokens is not None:
        indices, _ = dataset.filter_indices_by_size(indices, args.max_tokens)
    multiple = args.required_batch_size_multiple
    batches = dataset.batch_by_size(indices, args.max_tokens, args.batch_size, multiple)
    if not batches:
        raise InputError(f"no sentence fits into --max-tokens {args.max_tokens}")
    processes = int(os.environ.get("WORLD_SIZE", args.distributed_world_size))  # torchrun's is read later
    return math.ceil(len(batches) / args.update_freq[0] / processes)


def reconstruction_epoch(args: Namespace, prepared: PreparedFolder) -> int:
    """The updates in one pass over the train split."""
    return updates_per_epoch(
        args, ReconstructionDataset(prepared.split(args.train_subset), Noise(), args.seed)
    )


def keep_schedule(args: Namespace, resumed: Checkpoint | None) -> None:
    """A run that is given more updates keeps its phases where they were."""
    if resumed is None or args.reset_optimizer:
        return
    if args.criterion == resumed.options["criterion"]["_name"] == STYLE_CRITERION:
        fill(args, **{name: resumed.options["task"][name] for name in SCHEDULE_OPTIONS})
        args.init_generator = None  # its work is done, and the file may be gone


def settle_one_stage(args: Namespace, per_epoch: int, updates: int) -> None:
    """For a run without rounds. It has `updates` updates, unless the user limits them."""
    args.max_update = args.max_update or args.max_epoch * per_epoch or args.reconstruction_updates or updates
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
        settle_one_stage(args, per_epoch, reconstruction)
    else:
        if args.init_generator:
            fill(args, reconstruction_updates=0)
        round_length = args.discriminator_steps + args.generator_steps
        in_rounds = args.discriminator_warmup_updates + args.rounds * round_length
        if limit := args.max_update or args.max_epoch * per_epoch:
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
