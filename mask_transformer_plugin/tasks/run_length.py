"""How long each stage of a run lasts, from the corpus's size and the user's limits."""

import math
import os
from argparse import Namespace

from ..criterions.style_discriminator import CRITERION_NAME
from ..data.datasets import ReconstructionDataset
from ..data.noise import Noise
from ..data.prepared import PreparedFolder
from ..errors import InputError
from .arguments import fill
from .presets import INFILL_RECONSTRUCTION_UPDATES, SLIDES_EPOCHS

_MOST_ROUNDS_SHARE = 0.25  # of the updates, when the user limits those
_EPOCHS_WITHOUT_DROPOUT = 4  # until a model has seen its corpus a few times, dropout only slows it


def settle_run_length(
    args: Namespace, prepared: PreparedFolder, *, is_infill: bool, warmup_is_given: bool
) -> None:
    """Fill in the schedule, and what follows from its length: dropout, and how often to validate."""
    per_epoch = _updates_per_epoch(args, prepared)
    if not is_infill:  # one epoch of a large corpus; up to thirty of a small one
        by_corpus, rounds_share = max(per_epoch, min(2000, 30 * per_epoch)), _MOST_ROUNDS_SHARE
    elif args.preset == "paper":
        by_corpus, rounds_share = SLIDES_EPOCHS[0] * per_epoch, SLIDES_EPOCHS[1] / sum(SLIDES_EPOCHS)
        fill(args, rounds=SLIDES_EPOCHS[1] * per_epoch)
    else:
        by_corpus, rounds_share = min(INFILL_RECONSTRUCTION_UPDATES, _EPOCHS_WITHOUT_DROPOUT * per_epoch), 0.5
    _settle_schedule(args, per_epoch, by_corpus, rounds_share, warmup_is_given)
    epochs = args.reconstruction_updates / per_epoch
    fill(args, dropout=0.0 if epochs <= _EPOCHS_WITHOUT_DROPOUT else 0.1)

    # Rounds change the model quickly, so validate often, however short the epochs.
    in_rounds = args.max_update - args.reconstruction_updates
    fifties = max((in_rounds or args.max_update) // 200, math.ceil(args.max_update / 2000))
    fill(args, save_interval_updates=50 * min(10, max(fifties, 3 if is_infill else 1)))
    epochs_between = math.ceil(200 / per_epoch)
    fill(args, save_interval=epochs_between, validate_interval=epochs_between)


def _updates_per_epoch(args: Namespace, prepared: PreparedFolder) -> int:
    dataset = ReconstructionDataset(prepared.split(args.train_subset), Noise(), args.seed)
    indices = dataset.ordered_indices()
    if args.max_tokens is not None:
        indices, _ = dataset.filter_indices_by_size(indices, args.max_tokens)
    multiple = args.required_batch_size_multiple
    batches = dataset.batch_by_size(indices, args.max_tokens, args.batch_size, multiple)
    if not batches:
        raise InputError(f"no sentence fits into --max-tokens {args.max_tokens}")
    processes = int(os.environ.get("WORLD_SIZE", args.distributed_world_size))  # torchrun's is read later
    return math.ceil(len(batches) / args.update_freq[0] / processes)


def _settle_schedule(
    args: Namespace, per_epoch: int, by_corpus: int, rounds_share: float, warmup_is_given: bool
) -> None:
    """Fill in `reconstruction_updates` and `max_update`, each from the other or from the corpus's size."""
    limit = args.max_update or args.max_epoch * per_epoch
    if args.criterion != CRITERION_NAME:
        args.max_update = args.max_update or limit or args.reconstruction_updates or by_corpus
        args.reconstruction_updates = args.max_update
        return
    if args.init_generator:
        fill(args, reconstruction_updates=0)
    in_rounds = args.discriminator_warmup_updates + args.rounds * (
        args.discriminator_steps + args.generator_steps
    )
    if limit:
        fill(args, reconstruction_updates=limit - min(in_rounds, int(rounds_share * limit)))
        if not warmup_is_given:
            left = max(0, limit - args.reconstruction_updates)
            args.discriminator_warmup_updates = min(args.discriminator_warmup_updates, left * 2 // 5)
    fill(args, reconstruction_updates=by_corpus)
    args.max_update = limit or args.reconstruction_updates + (in_rounds if args.rounds else 0)
    if not args.max_update:  # which fairseq reads as no limit
        raise InputError("there is nothing to train: no reconstruction updates and no rounds")
