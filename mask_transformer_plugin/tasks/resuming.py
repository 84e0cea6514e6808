"""Which checkpoint fairseq-train will load, worked out once while parsing, and what the run takes from it.

fairseq starts afresh, over whatever is in --save-dir, whenever it does not find the file that it looks for.
"""

import logging
import shutil
import sys
import zipfile
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.prepared import PreparedFolder
from ..errors import InputError
from ..files.storage import atomic_path
from ..methods.checkpoints import LAST_CHECKPOINT, Checkpoint, read_checkpoint, saved_checkpoints
from ..methods.options import STYLE_CRITERION, fill, flag_of
from ..methods.run_length import goes_on

logger = logging.getLogger(__name__)

_NEW_RUN = "choose another --save-dir"


def checkpoint_to_load(args: Namespace, prepared: PreparedFolder) -> Checkpoint | None:
    """Also leaves only those of fairseq's options for loading that have an effect."""
    earlier = saved_checkpoints(Path(args.save_dir), args.checkpoint_suffix)
    if args.restore_file != LAST_CHECKPOINT:
        path = Path(with_suffix(args.restore_file, args.checkpoint_suffix))
    elif earlier:
        path = _own_checkpoint(args, earlier)
    elif name := args.continue_once or args.finetune_from_model:
        path = Path(name)
    else:
        return None
    loaded = read_checkpoint(path, prepared, weights=False)
    if earlier and not args.no_save:
        if not _is_among(path, earlier):
            raise InputError(
                f"a run from {path} would replace the checkpoints in {args.save_dir}. "
                f"Leave out --restore-file to go on from those, or {_NEW_RUN}"
            )
        if args.reset_optimizer:
            raise InputError(f"--reset-optimizer starts the schedule again, so {_as_new_run(path)}")
    return loaded


def with_suffix(path: str, suffix: str) -> str:
    """As fairseq adds --checkpoint-suffix to a path that it is given."""
    return path.replace(".pt", f"{suffix}.pt")


def _last_checkpoint(args: Namespace) -> Path:
    return Path(args.save_dir, with_suffix(LAST_CHECKPOINT, args.checkpoint_suffix))


def _own_checkpoint(args: Namespace, earlier: Sequence[Path]) -> Path:
    """The run's last checkpoint, or after a crash its newest whole one, which fairseq is then given."""
    last = _last_checkpoint(args)
    if (path := next(filter(zipfile.is_zipfile, [last, *earlier]), None)) is None:
        raise InputError(f"{earlier[0]} is cut off and no other checkpoint is whole; remove it")
    for name in ("finetune_from_model", "init_generator"):
        if start := getattr(args, name):
            if _is_among(Path(start), earlier):
                raise InputError(f"{flag_of(name)} starts a new run, which would replace {start}; {_NEW_RUN}")
            logger.warning("going on from %s, and not from %s %s", path, flag_of(name), start)
    args.finetune_from_model = args.init_generator = args.continue_once = None
    if path != last:
        bare = path.with_name(path.name.removesuffix(f"{args.checkpoint_suffix}.pt") + ".pt")
        args.restore_file = str(bare.absolute() if str(bare) == LAST_CHECKPOINT else bare)
        if not _is_among(Path(with_suffix(args.restore_file, args.checkpoint_suffix)), [path]):
            raise InputError(f"{last} is missing or cut off; copy {path} to it")
        logger.warning("%s is missing or cut off; going on from %s", last.name, path)
    return path


def _is_among(path: Path, others: Sequence[Path]) -> bool:
    return path.exists() and any(map(path.samefile, others))


def _as_new_run(path: Path) -> str:
    return f"{_NEW_RUN}, and start there with --finetune-from-model {path}"


def follow_checkpoint(args: Namespace, loaded: Checkpoint) -> None:
    """Take what the command leaves out from the checkpoint, and refuse what fairseq could not load."""
    before = loaded.options["model"]  # all the options of its run
    for name in ("init_generator", "init"):
        if getattr(args, name, None) and not goes_on(args):
            raise InputError(f"the run starts from {loaded.path}; leave out {flag_of(name)}")
    args.init_generator = None  # its work is done, and the file may be gone
    if args.criterion == STYLE_CRITERION:
        remedy = "--init-generator starts a new run from its generator alone"
        loaded.check_same(args, "criterion", "discriminator", remedy=remedy)
    if not goes_on(args):
        return
    remedy = f"to change that, {_as_new_run(loaded.path)}"
    loaded.check_same(args, "criterion", "optimizer", "fp16", "memory_efficient_fp16", "amp", remedy=remedy)
    if not args.reset_lr_scheduler:
        loaded.check_same(args, "lr_scheduler", remedy="to change that, add --reset-lr-scheduler")
    fill(args, mask_share=loaded.task_state.get("mask_share"))
    if args.reset_meters:
        logger.warning("--reset-meters forgets the best score, so the next validation gives the best one")
    else:
        fill(args, best_checkpoint_metric=before.best_checkpoint_metric)
        loaded.check_same(args, "best_checkpoint_metric", remedy="to change that, add --reset-meters")
        args.maximize_best_checkpoint_metric |= before.maximize_best_checkpoint_metric
    args.resumed_from = str(loaded.path)


def check_can_go_on(args: Namespace, resumed: Checkpoint) -> None:
    """Once the run's length is settled. fairseq would add an update to a finished run."""
    waited = 0 if args.reset_meters else resumed.task_state.get("patience", {}).get("num_runs", 0)
    reached = {
        "--max-update or --max-epoch": resumed.updates >= args.max_update,
        "--patience": 0 < args.patience <= waited,
        "--stop-time-hours": 0 < 3600 * args.stop_time_hours < resumed.seconds,
    }
    if limit := next(filter(reached.__getitem__, reached), None):
        logger.warning("this run has finished, after %d updates; raise %s to go on", resumed.updates, limit)
        args.max_epoch = -1  # fairseq's loop then has no epoch, and the command ends well
        last = _last_checkpoint(args)
        if last.exists() and not zipfile.is_zipfile(last):  # no later save will replace it
            with atomic_path(last) as partial:
                shutil.copyfile(resumed.path, partial)
    elif not resumed.has_optimizer_state:
        raise InputError(
            f"{resumed.path} was saved with --no-save-optimizer-state, so its schedule would start again; "
            + _as_new_run(resumed.path)
        )


def patience_state() -> dict[str, Any]:
    """fairseq keeps --patience's `best` and `num_runs` as attributes of a function, and saves neither."""
    command = sys.modules.get("fairseq_cli.train")  # importing it would set up logging
    return vars(command.should_stop_early) if command else {}
