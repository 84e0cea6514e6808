"""Sound settings for whatever the fairseq-train line leaves out.

fairseq offers two hooks for this. The task's `add_args` changes the parser's defaults. The architecture's
function then sees all the parsed options, and settles those that depend on the corpus or on each other.
"""

import logging
import math
import os
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path

from fairseq.models import register_model_architecture

from ..criterions.schedule import Schedule
from ..criterions.style_discriminator import CRITERION_NAME
from ..data.datasets import ReconstructionDataset
from ..data.noise import Noise
from ..data.prepared import PreparedFolder
from ..errors import InputError
from ..models import generator, infiller
from ..models.config import ARCHITECTURES, INFILL_ARCHITECTURE, GeneratorConfig
from .checkpoints import LAST_CHECKPOINT, newest_whole_checkpoint, read_checkpoint
from .optimization import OPTIMIZER_NAME, SCHEDULER_NAME, PhasedRate, TorchAdam
from .presets import INFILL_RECONSTRUCTION_UPDATES, SLIDES_EPOCHS, infill_settings, preset_settings
from .validation import SCORE

logger = logging.getLogger(__name__)

_MOST_ROUNDS_SHARE = 0.25  # of the updates, when the user limits those
_EPOCHS_WITHOUT_DROPOUT = 4  # until a model has seen its corpus a few times, dropout only slows it
_SCHEDULE_OPTIONS = [setting.name for setting in fields(Schedule)]


def set_parser_defaults(parser: ArgumentParser) -> None:
    parser.set_defaults(num_workers=0)  # batches are cheap, and a worker would take a core from torch
    if parser.get_default("max_update") is None:  # not fairseq-train
        return
    # fairseq adds these only if the command line names them.
    TorchAdam.add_args(parser)
    PhasedRate.add_args(parser)
    parser._optionals.conflict_handler = "resolve"  # those that the line does name then replace these flags
    parser.set_defaults(
        optimizer=OPTIMIZER_NAME,
        lr_scheduler=SCHEDULER_NAME,
        adam_betas="(0.9, 0.98)",
        clip_norm=5.0,
        ddp_backend="legacy_ddp",  # the only one that lets a network sit out an update
        fp16_no_flatten_grads=True,  # likewise
        load_checkpoint_on_all_dp_ranks=True,  # fairseq's broadcast of it fails under `weights_only`
        keep_interval_updates=1,
        keep_last_epochs=1,
        **dict.fromkeys(["lr", "generator_lr", "discriminator_lr", "warmup_updates"]),
        **dict.fromkeys(
            ["save_interval_updates", "save_interval", "validate_interval", "best_checkpoint_metric"]
        ),
    )


def _apply_architecture(sizes: GeneratorConfig | None, args: Namespace) -> None:
    # fairseq calls this again, with `_name` set, whenever it builds the model.
    if hasattr(args, "max_update") and not hasattr(args, "_name"):
        if sizes is not None:
            _fill(args, **{name: size for name, size in asdict(sizes).items() if name != "dropout"})
        _settle_training(args)


for _name, _sizes in ARCHITECTURES.items():
    register_model_architecture(generator.MODEL_NAME, _name)(partial(_apply_architecture, _sizes))
register_model_architecture(infiller.MODEL_NAME, INFILL_ARCHITECTURE)(partial(_apply_architecture, None))


def _fill(args: Namespace, **defaults: object) -> None:
    for name, value in defaults.items():
        if getattr(args, name, None) is None:
            setattr(args, name, value)


def _settle_training(args: Namespace) -> None:
    prepared = PreparedFolder(Path(args.data))
    if is_infill := args.arch == INFILL_ARCHITECTURE:
        _refuse_adversarial_options(args)
        preset = infill_settings(args.preset)
    else:
        preset = preset_settings(args.preset, num_styles=len(prepared.styles), embed_dim=args.embed_dim)
    if args.max_tokens is not None:
        del preset["batch_size"]
    _continue_earlier_run(args, prepared)
    if is_infill and args.init_generator:
        _follow_saved_infill(args, prepared)
    warmup_is_given = args.discriminator_warmup_updates is not None
    _fill(args, **preset)
    _fill(args, batch_size_valid=256 if args.max_tokens_valid is None else None)
    _check_ranges(args, is_infill)

    per_epoch = _updates_per_epoch(args, prepared)
    if not is_infill:  # one epoch of a large corpus; up to thirty of a small one
        by_corpus, rounds_share = max(per_epoch, min(2000, 30 * per_epoch)), _MOST_ROUNDS_SHARE
    elif args.preset == "paper":
        by_corpus, rounds_share = SLIDES_EPOCHS[0] * per_epoch, SLIDES_EPOCHS[1] / sum(SLIDES_EPOCHS)
        _fill(args, rounds=SLIDES_EPOCHS[1] * per_epoch)
    else:
        by_corpus, rounds_share = min(INFILL_RECONSTRUCTION_UPDATES, _EPOCHS_WITHOUT_DROPOUT * per_epoch), 0.5
    _settle_schedule(args, per_epoch, by_corpus, rounds_share, warmup_is_given)
    epochs = args.reconstruction_updates / per_epoch
    _fill(args, dropout=0.0 if epochs <= _EPOCHS_WITHOUT_DROPOUT else 0.1)

    # Rounds change the model quickly, so validate often, however short the epochs.
    in_rounds = args.max_update - args.reconstruction_updates
    fifties = max((in_rounds or args.max_update) // 200, math.ceil(args.max_update / 2000))
    _fill(args, save_interval_updates=50 * min(10, max(fifties, 3 if is_infill else 1)))
    epochs_between = math.ceil(200 / per_epoch)
    _fill(args, save_interval=epochs_between, validate_interval=epochs_between)
    _fill(args, best_checkpoint_metric=SCORE)
    args.maximize_best_checkpoint_metric |= args.best_checkpoint_metric == SCORE


def _continue_earlier_run(args: Namespace, prepared: PreparedFolder) -> None:
    save_dir = Path(args.save_dir)
    if args.restore_file != LAST_CHECKPOINT or (checkpoint := newest_whole_checkpoint(save_dir)) is None:
        if args.restore_file == LAST_CHECKPOINT and (save_dir / LAST_CHECKPOINT).exists():
            raise InputError(
                f"{save_dir / LAST_CHECKPOINT} is cut off and no other checkpoint is whole; remove it"
            )
        return
    if checkpoint.name != LAST_CHECKPOINT:
        logger.warning("%s is missing or cut off; going on from %s", LAST_CHECKPOINT, checkpoint)
        args.restore_file, args.finetune_from_model = str(checkpoint), None
    # A run that is given more updates keeps its phases where they were.
    earlier = read_checkpoint(checkpoint, prepared)["cfg"]
    if args.criterion == earlier["criterion"]["_name"] == CRITERION_NAME and not args.reset_optimizer:
        _fill(args, **{name: earlier["task"][name] for name in _SCHEDULE_OPTIONS})
        args.init_generator = None  # its work is done, and the file may be gone
    if args.arch == INFILL_ARCHITECTURE:  # the checkpoint holds the whole encoder, so the hub is not asked
        args.init_generator = str(checkpoint)


def _refuse_adversarial_options(args: Namespace) -> None:
    for name in ("discriminator_warmup_updates", "discriminator_steps", "discriminator_lr"):
        if getattr(args, name, None):
            raise InputError(f"--{name.replace('_', '-')} is not for {args.arch}, whose classifier is frozen")
    if getattr(args, "discriminator", None) == "conditional":
        raise InputError(f"--discriminator conditional is not for {args.arch}, whose classifier is a CNN")


def _follow_saved_infill(args: Namespace, prepared: PreparedFolder) -> None:
    saved = read_checkpoint(Path(args.init_generator), prepared)["task_state"].get("infill")
    if saved is None:
        raise InputError(f"{args.init_generator} was not trained with --arch {INFILL_ARCHITECTURE}")
    _fill(args, **{name: saved[name] for name in ("encoder", "frozen_layers", "fill_order", "variety")})
    for name in ("encoder", "frozen_layers"):
        if (given := getattr(args, name)) != saved[name]:
            raise InputError(
                f"{args.init_generator} has --{name.replace('_', '-')} {saved[name]}, not {given}"
            )


def _check_ranges(args: Namespace, is_infill: bool) -> None:
    lowest = dict.fromkeys([*_SCHEDULE_OPTIONS, "rounds"], 0)
    lowest |= {"discriminator_steps": 0 if is_infill else 1, "generator_steps": 1, "valid_transfers": 1}
    for name, bound in lowest.items():
        if (value := getattr(args, name)) is not None and value < bound:
            raise InputError(f"--{name.replace('_', '-')} must be at least {bound}; got {value}")
    for name in ("word_dropout", "mask_widening", "empty_masks"):
        if not 0 <= (value := getattr(args, name)) <= 1:
            raise InputError(f"--{name.replace('_', '-')} must be from 0 to 1; got {value}")
    if args.discriminator_init not in ("encoder", "random"):
        raise InputError(f"--discriminator-init must be encoder or random; got {args.discriminator_init!r}")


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
        _fill(args, reconstruction_updates=0)
    in_rounds = args.discriminator_warmup_updates + args.rounds * (
        args.discriminator_steps + args.generator_steps
    )
    if limit:
        _fill(args, reconstruction_updates=limit - min(in_rounds, int(rounds_share * limit)))
        if not warmup_is_given:
            left = max(0, limit - args.reconstruction_updates)
            args.discriminator_warmup_updates = min(args.discriminator_warmup_updates, left * 2 // 5)
    _fill(args, reconstruction_updates=by_corpus)
    args.max_update = limit or args.reconstruction_updates + (in_rounds if args.rounds else 0)
    if not args.max_update:  # which fairseq reads as no limit
        raise InputError("there is nothing to train: no reconstruction updates and no rounds")
