"""The options that a run takes over from a checkpoint: its own last one, or that of --init-generator."""

import logging
from argparse import Namespace
from pathlib import Path

from ..criterions.style_discriminator import CRITERION_NAME
from ..data.prepared import PreparedFolder
from ..errors import InputError
from ..models.config import INFILL_ARCHITECTURE
from .arguments import SCHEDULE_OPTIONS, fill
from .checkpoints import LAST_CHECKPOINT, newest_whole_checkpoint, read_checkpoint

logger = logging.getLogger(__name__)


def continue_earlier_run(args: Namespace, prepared: PreparedFolder) -> None:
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
        fill(args, **{name: earlier["task"][name] for name in SCHEDULE_OPTIONS})
        args.init_generator = None  # its work is done, and the file may be gone
    if args.arch == INFILL_ARCHITECTURE:  # the checkpoint holds the whole encoder, so the hub is not asked
        args.init_generator = str(checkpoint)


def follow_saved_infill(args: Namespace, prepared: PreparedFolder) -> None:
    saved = read_checkpoint(Path(args.init_generator), prepared)["task_state"].get("infill")
    if saved is None:
        raise InputError(f"{args.init_generator} was not trained with --arch {INFILL_ARCHITECTURE}")
    fill(args, **{name: saved[name] for name in ("encoder", "frozen_layers", "fill_order", "variety")})
    for name in ("encoder", "frozen_layers"):
        if (given := getattr(args, name)) != saved[name]:
            raise InputError(
                f"{args.init_generator} has --{name.replace('_', '-')} {saved[name]}, not {given}"
            )
