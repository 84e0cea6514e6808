"""fairseq's own training loop in this process. It is the one place where fairseq's functions are replaced."""

import logging
import shutil
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq import trainer as fairseq_trainer
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.file_io import PathManager
from fairseq_cli import train as fairseq_train

from ..files.storage import atomic_path
from ..interruption import StopRequest
from ..methods.checkpoints import LAST_CHECKPOINT


class _Stopped(Exception):
    pass


def run_fairseq(args: Namespace, log_path: Path, stop: StopRequest) -> bool:
    """Return whether training came to its end. Either way, the last checkpoint has the newest weights."""
    # It is the last file of each save, so what is there without it is from half a save.
    if Path(args.save_dir).exists() and not Path(args.save_dir, LAST_CHECKPOINT).exists():
        shutil.rmtree(args.save_dir)
    vars(checkpoint_utils.save_checkpoint).pop("best", None)  # an earlier run's, in this process
    with _logging_to(log_path), warnings.catch_warnings(), _safe_saving_and_stopping(stop):
        warnings.filterwarnings("ignore", message=".*pin_memory")
        try:
            fairseq_train.main(convert_namespace_to_omegaconf(args))
        except _Stopped:
            return False
    return True


@contextmanager
def _safe_saving_and_stopping(stop: StopRequest) -> Iterator[None]:
    """Replace four functions for the length of a run, since fairseq has no hooks for these."""
    replacements: list[tuple[object, str, object]] = [
        (checkpoint_utils, "torch_persistent_save", _save),
        (PathManager, "copy", _copy),
        (fairseq_train, "validate_and_save", partial(_after_update, stop, fairseq_train.validate_and_save)),
        (fairseq_trainer, "NanDetector", nullcontext),  # it only prints warnings
    ]
    with ExitStack() as restore:
        for owner, name, replacement in replacements:
            restore.callback(setattr, owner, name, vars(owner)[name])
            setattr(owner, name, replacement)
        yield


def _after_update(
    stop: StopRequest, validate_and_save: Any, cfg: Any, trainer: Any, task: Any, batches: Any, *rest: Any
) -> tuple[Any, bool]:
    scores, is_finished = validate_and_save(cfg, trainer, task, batches, *rest)
    if stop.signal_number and not is_finished:
        # Without a validation, which could pick a best checkpoint that an unbroken run would not have.
        checkpoint_utils.save_checkpoint(cfg.checkpoint, trainer, batches, None)
        raise _Stopped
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


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    log = _LogFile(path, encoding="utf-8")
    log.setFormatter(logging.Formatter("%(asctime)s | %(levelname)s | %(name)s | %(message)s"))
    logging.root.addHandler(log)
    try:
        yield
    finally:
        logging.root.removeHandler(log)
        with suppress(OSError):
            log.close()
