"""Default settings for whatever the fairseq-train line leaves out.

fairseq offers two hooks for this. The task's `add_args` changes the parser's defaults. The architecture's
function then sees all the parsed options, and settles those that depend on the corpus or on each other.
"""

from argparse import Action, ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from fairseq.models import ARCH_MODEL_REGISTRY, register_model_architecture

from ..data.prepared import PreparedFolder
from ..methods.options import fill, is_stock_command
from ..methods.protocol import Method
from ..methods.registry import METHODS, method_named
from .optimization import OPTIMIZER_NAME, SCHEDULER_NAME, PhasedRate, TorchAdam
from .resuming import check_can_go_on, checkpoint_to_load, follow_checkpoint
from .validation import SCORE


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
    _settle_devices(args)
    prepared = PreparedFolder(Path(args.data), args.mask_share)
    args.resumed_from = None
    if loaded := checkpoint_to_load(args, prepared):
        loaded.check_method(method.description.name)
        follow_checkpoint(args, loaded)
        if args.resumed_from:
            prepared = prepared.masked_as_in(loaded.task_state)
    method.settle_options(args, prepared, loaded)
    _settle_scheduler(args)
    fill(args, batch_size_valid=256 if args.max_tokens_valid is None else None, best_checkpoint_metric=SCORE)
    args.maximize_best_checkpoint_metric |= args.best_checkpoint_metric in (SCORE, "num_updates")
    if loaded and args.resumed_from and is_stock_command(args):  # `train` knows when it has finished
        check_can_go_on(args, loaded)
    # So that fairseq can load the checkpoints from any folder. It would read "${" as a variable.
    if "${" not in (data := str(Path(args.data).absolute())):
        args.data = data


def _settle_scheduler(args: Namespace) -> None:
    """Without these, two of fairseq's schedulers fail as they are built."""
    if args.lr_scheduler == "polynomial_decay":
        fill(args, total_num_update=args.max_update)
    if args.lr_scheduler == "inverse_sqrt":  # a preset may have no warm-up
        args.warmup_updates = max(args.warmup_updates, 1)


def _settle_devices(args: Namespace) -> None:
    """fairseq's defaults are for GPUs even with --cpu."""
    if args.cpu or not torch.cuda.is_available():
        if args.distributed_backend == "nccl":
            args.distributed_backend = "gloo"
        if args.distributed_init_method is None and args.distributed_port <= 0:
            args.distributed_world_size = 1  # torchrun's takes its place later


register_architectures()
