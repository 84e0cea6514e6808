"""fairseq's own training loop in this process. It is the one place where fairseq's functions are replaced."""

import logging
import os
import shutil
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq import trainer as fairseq_trainer
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.file_io import PathManager
from fairseq_cli import train as fairseq_train

from ..errors import InputError
from ..files.storage import atomic_path
from ..interruption import StopRequest
from ..methods.checkpoints import LAST_CHECKPOINT
from .time_budget import Pacer

logger = logging.getLogger(__name__)

_MOST_SKIPPED = 20  # batches in a row
# fairseq reads a path separator as a list of shards, and omegaconf `${` as a variable. Neither has an escape.
_MISREAD_IN_PATHS = ("${", os.pathsep, *(["\\"] if os.sep == "/" else []))


class _Stopped(Exception):
    pass


@contextmanager
def plainly_named(*folders: Path) -> Iterator[list[Path]]:
    """Yield a path for each that fairseq's options can hold: its own, or else a temporary link to it."""
    with ExitStack() as links:
        paths = []
        for folder in folders:
            if str(folder).isprintable() and not any(mark in str(folder) for mark in _MISREAD_IN_PATHS):
                paths.append(folder)
            else:
                paths.append(Path(links.enter_context(TemporaryDirectory()), "link"))
                paths[-1].symlink_to(folder, target_is_directory=True)
        yield paths


def clear_half_save(save_dir: Path) -> None:
    """The last checkpoint is the last file of each save. Without it, parsing must not find the others."""
    if save_dir.exists() and not (save_dir / LAST_CHECKPOINT).exists():
        shutil.rmtree(save_dir)


def run_fairseq(
    args: Namespace, log_path: Path, stop: StopRequest, pacer: Pacer | None, updates: int
) -> bool:
    """Go on after so many updates, and return whether training came to its end. Either way it is saved."""
    after_update = _AfterUpdate(stop, pacer, updates)
    vars(checkpoint_utils.save_checkpoint).pop("best", None)  # an earlier run's, in this process
    with _logging_to(log_path), warnings.catch_warnings(), _safe_saving_and_stopping(after_update):
        warnings.filterwarnings("ignore", message=".*pin_memory")
        try:
            fairseq_train.main(convert_namespace_to_omegaconf(args))
        except _Stopped:
            return False
    return True


@contextmanager
def _safe_saving_and_stopping(after_update: "_AfterUpdate") -> Iterator[None]:
    """Replace four functions for the length of a run, since fairseq has no hooks for these."""
    replacements: list[tuple[object, str, object]] = [
        (checkpoint_utils, "torch_persistent_save", _save),
        (PathManager, "copy", _copy),
        (fairseq_train, "validate_and_save", after_update),
        (fairseq_trainer, "NanDetector", nullcontext),  # it only prints warnings
    ]
    with ExitStack() as restore:
        for owner, name, replacement in replacements:
            restore.callback(setattr, owner, name, vars(owner)[name])
            setattr(owner, name, replacement)
        yield


class _AfterUpdate:
    """fairseq calls it after each batch, even one that it has skipped for lack of memory."""

    def __init__(self, stop: StopRequest, pacer: Pacer | None, updates: int) -> None:
        self._stop, self._pacer, self._updates = stop, pacer, updates
        self._validate_and_save = fairseq_train.validate_and_save
        self._skipped, self._has_warned = 0, False

    def __call__(self, cfg: Any, trainer: Any, task: Any, batches: Any, *rest: Any) -> tuple[Any, bool]:
        updates = trainer.get_num_updates()
        is_skipped, self._updates = updates == self._updates, updates
        self._skipped = self._skipped + 1 if is_skipped else 0
        scores, is_finished = [None], False
        if not is_skipped:
            if self._pacer:
                self._pacer.after_update(trainer)
            scores, is_finished = self._validate_and_save(cfg, trainer, task, batches, *rest)
        elif not self._has_warned:
            self._has_warned = True
            logger.warning("a batch did not fit into the GPU's memory; such batches are skipped")
        if self._pacer:
            self._pacer.after_saving(has_validated=scores[0] is not None)
        is_stuck = self._skipped >= _MOST_SKIPPED
        if is_stuck or (self._stop.signal_number and not is_finished):
            # Without a validation, which could pick a best checkpoint that an unbroken run would not have.
            checkpoint_utils.save_checkpoint(cfg.checkpoint, trainer, batches, None)
            if not is_stuck:
                raise _Stopped
            raise InputError(
                f"the GPU ran out of memory on {_MOST_SKIPPED} batches in a row, after {updates} updates, in "
                f"{task.objective.stage(updates)}. The same command goes on from here: free some of its "
                "memory first, or set CUDA_VISIBLE_DEVICES to another GPU, or to nothing for the CPU"
            )
        return scores, is_finished


def _save(state: dict[str, Any], filename: str, async_write: bool = False) -> None:
    """fairseq's does not sync, and after an error it writes again behind the broken part."""
    if Path(filename).name != "crash.pt":  # the state at an error, which nothing resumes from
        with atomic_path(Path(filename)) as path:
            torch.save(state, path)


def _copy(source: str, target: str, overwrite: bool = False) -> bool:
    with atomic_path(Path(target)) as path:
        shutil.copyfile(source, path)
    return True


class _LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        if not isinstance(sys.exc_info()[1], OSError):  # the next save reports a full disk
            super().handleError(record)

    def close(self) -> None:
        with suppress(OSError):
            super().close()


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    """fairseq's log goes there alone, however a program that calls `train` has set up its own."""
    log = _LogFile(path, encoding="utf-8")
    log.setFormatter(logging.Formatter("%(asctime)s | %(levelname)s | %(name)s | %(message)s"))
    own, *others = map(logging.getLogger, (__name__.partition(".")[0], "fairseq", "fairseq_cli"))
    with ExitStack() as restore:
        restore.callback(log.close)
        for each in (own, *others):
            each.addHandler(log)
            restore.callback(each.removeHandler, log)
        for each in others:
            restore.callback(each.setLevel, each.level)
            restore.callback(setattr, each, "propagate", each.propagate)
            each.setLevel(logging.INFO)
            each.propagate = False
        yield
