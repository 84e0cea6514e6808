"""Default settings for whatever the fairseq-train line leaves out.

fairseq offers two hooks for this. The task's `add_args` changes the parser's defaults. The architecture's
function then sees all the parsed options, and settles those that depend on the corpus or on each other.
"""

import logging
from argparse import Action, ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from fairseq.models import ARCH_MODEL_REGISTRY, register_model_architecture

from ..data.prepared import PreparedFolder
from ..errors import InputError
from ..methods.checkpoints import LAST_CHECKPOINT, Checkpoint, newest_whole_checkpoint, read_checkpoint
from ..methods.options import fill
from ..methods.protocol import Method
from ..methods.registry import METHODS, method_named
from .optimization import OPTIMIZER_NAME, SCHEDULER_NAME, PhasedRate, TorchAdam
from .validation import SCORE

logger = logging.getLogger(__name__)


def set_parser_defaults(parser: ArgumentParser) -> None:
    parser.set_defaults(num_workers=0)  # batches are cheap, and a worker would take a core from torch
    if parser.get_default("max_update") is None:  # not fairseq-train
        return
    # fairseq adds these only if the command line names them.
    TorchAdam.add_args(parser)
    PhasedRate.add_args(parser)
    _keep_defaults(parser)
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


def _keep_defaults(parser: ArgumentParser) -> None:
    """Let later flags replace those of the same name, but not their defaults.

    After the task's flags, fairseq adds those of the optimizer and the scheduler that its first pass found.
    That is the `fixed` scheduler unless one is named, and its default warm-up is 0.
    """
    group: Any = parser._optionals
    replace_flags = group._handle_conflict_resolve

    def replace_but_keep_default(action: Action, conflicts: list[tuple[str, Action]]) -> None:
        action.default = conflicts[0][1].default
        replace_flags(action, conflicts)

    group.conflict_handler, group._handle_conflict_resolve = "resolve", replace_but_keep_default


def register_architectures() -> None:
    """Import every method, which registers its network, and give fairseq the architectures that it lacks."""
    for name, description in METHODS.items():
        settle = partial(_settle, method_named(name))
        for architecture in description.architectures:
            if architecture not in ARCH_MODEL_REGISTRY:
                register_model_architecture(description.model, architecture)(settle)


def _settle(method: Method, args: Namespace) -> None:
    # fairseq calls this again, with `_name` set, whenever it builds the model.
    if not hasattr(args, "max_update") or hasattr(args, "_name"):
        return
    prepared = PreparedFolder(Path(args.data))
    if resumed := _find_resumed(args, prepared):
        resumed.check_method(method.description.name)
    method.settle_options(args, prepared, resumed)
    fill(args, batch_size_valid=256 if args.max_tokens_valid is None else None, best_checkpoint_metric=SCORE)
    args.maximize_best_checkpoint_metric |= args.best_checkpoint_metric in (SCORE, "num_updates")


def _find_resumed(args: Namespace, prepared: PreparedFolder) -> Checkpoint | None:
    """The run's own last checkpoint, or after a crash its newest whole one, which fairseq is then given."""
    save_dir = Path(args.save_dir)
    if args.restore_file != LAST_CHECKPOINT:
        return None
    if (path := newest_whole_checkpoint(save_dir)) is None:
        if (last := save_dir / LAST_CHECKPOINT).exists():
            raise InputError(f"{last} is cut off and no other checkpoint is whole; remove it")
        return None
    if path.name != LAST_CHECKPOINT:
        logger.warning("%s is missing or cut off; going on from %s", LAST_CHECKPOINT, path)
        args.restore_file, args.finetune_from_model = str(path), None
    return read_checkpoint(path, prepared)


register_architectures()
