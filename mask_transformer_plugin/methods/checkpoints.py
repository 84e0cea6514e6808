"""fairseq's checkpoints: what the task stores in them, reading them safely, and finding a whole one."""

import argparse
import os
import pickle
import re
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..data.prepared import PreparedFolder
from ..data.preprocessor import SUBWORDS_FILE
from ..errors import InputError
from .options import flag_of
from .protocol import Network
from .registry import METHODS

# Version 2 names the method, and holds the network's config under that name. Version 1 has no name, which
# follows from its architecture, and has a config only for the infill method.
CHECKPOINT_VERSION = 2
LAST_CHECKPOINT, BEST_CHECKPOINT = "checkpoint_last.pt", "checkpoint_best.pt"

History = list[dict[str, float]]  # the training curve: one record for each validation

# Checkpoints hold their options as a Namespace. With that allowed, torch's `weights_only` can stay on.
torch.serialization.add_safe_globals([argparse.Namespace])


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    method: str
    task_state: dict[str, Any]
    options: dict[str, Any]  # fairseq's, by group
    weights: dict[str, Tensor]
    updates: int
    epoch: int  # the one that it is in, from 1
    batches_done: int  # of that epoch, by each process
    seconds: float  # of training so far
    has_optimizer_state: bool

    @property
    def config(self) -> Any:
        """The network's, as plain values."""
        return self.task_state.get(self.method)

    @property
    def history(self) -> History:
        return self.task_state.get("history", [])

    def check_method(self, method: str) -> None:
        if self.method != method:
            wanted = " or ".join(METHODS[method].architectures)
            raise InputError(
                f"{self.path} was trained with --arch {self.options['model'].arch}, not {wanted}"
            )

    def check_same(self, args: argparse.Namespace, *names: str, remedy: str = "") -> None:
        """Refuse options of fairseq-train that differ from those of its own run."""
        for name in names:
            flag, before, now = flag_of(name), getattr(self.options["model"], name), getattr(args, name)
            if before != now:
                how = f"with {flag} {before}, not {now}"
                if isinstance(before, bool):
                    how = f"{'with' if before else 'without'} {flag}"
                raise InputError("; ".join(filter(None, [f"{self.path} was trained {how}", remedy])))


def task_state(prepared: PreparedFolder, method: str, network: Network, history: History) -> dict[str, Any]:
    return {
        "format_version": CHECKPOINT_VERSION,
        **_vocabulary_of(prepared),
        "mask_share": prepared.mask_share,
        "method": method,
        method: asdict(network.config),
        "history": history,
    }


def check_task_state(state: dict[str, Any], prepared: PreparedFolder, name: str = "the checkpoint") -> None:
    if "format_version" not in state:
        raise InputError(f"{name} was not trained with --task masked_style_transfer")
    if state["format_version"] > CHECKPOINT_VERSION:
        raise InputError(
            f"{name} has format version {state['format_version']}, and this release reads up to "
            f"{CHECKPOINT_VERSION}; upgrade mask-transformer"
        )
    if "method" in state and state["method"] not in METHODS:
        raise InputError(f"{name} uses the method {state['method']!r}; upgrade mask-transformer")
    for key, value in _vocabulary_of(prepared).items():
        if state[key] != value:
            raise InputError(f"{name} was trained with other {key} than those of {prepared.path}")


def _vocabulary_of(prepared: PreparedFolder) -> dict[str, Any]:
    """What a checkpoint's token ids mean."""
    return {"styles": prepared.styles, "subwords": prepared.manifest["files"][SUBWORDS_FILE]}


def read_checkpoint(path: Path, prepared: PreparedFolder, *, weights: bool = True) -> Checkpoint:
    """Without `weights` it is quick, however large the file."""
    if not path.is_file():
        raise InputError(f"the checkpoint {path} does not exist, or is not a file")
    try:
        state = _load(path) if weights else torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except (RuntimeError, OSError, pickle.UnpicklingError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is cut off, damaged or not a checkpoint") from error
    own = state.get("task_state", {}) if isinstance(state, dict) else {}
    check_task_state(own, prepared, str(path))
    method = own.get("method") or next(
        name for name, each in METHODS.items() if state["cfg"]["model"].arch in each.architectures
    )
    extra = state["extra_state"]
    position = extra.get("train_iterator", {})  # crash.pt has none
    return Checkpoint(
        path,
        method,
        own,
        state["cfg"],
        state["model"] if weights else {},
        updates=state["optimizer_history"][-1]["num_updates"],
        epoch=position.get("epoch", 1),
        batches_done=position.get("iterations_in_epoch", 0),
        seconds=float(extra.get("previous_training_time", 0)),
        has_optimizer_state="last_optimizer_state" in state,
    )


def _load(path: Path) -> Any:
    """Into memory: fairseq-train rewrites its checkpoints in place, and mapped weights would follow."""
    with path.open("rb") as file:
        written = os.fstat(file.fileno()).st_mtime_ns
        zipfile.ZipFile(file).close()  # torch would read anything else as its old format
        file.seek(0)
        state = torch.load(file, map_location="cpu", weights_only=True)
        if os.fstat(file.fileno()).st_mtime_ns != written:
            raise InputError(f"{path} was rewritten while it was being read; try again")
    return state


def saved_checkpoints(save_dir: Path, suffix: str = "") -> list[Path]:
    """The files that fairseq writes or removes in a run with this --checkpoint-suffix, the newest first."""
    name = rf"checkpoint(\d+|_\d+_\d+|_best|_last|\.best_\w+_-?\d+\.\d+){re.escape(suffix)}\.pt"
    paths = [path for path in save_dir.glob("checkpoint*.pt") if re.fullmatch(name, path.name)]
    return sorted(paths, key=lambda path: -path.lstat().st_mtime_ns)


def newest_whole_checkpoint(save_dir: Path, preferred: str = LAST_CHECKPOINT) -> Path | None:
    """fairseq writes only the first file of each save atomically, so a kill can cut off the others."""
    return next(filter(zipfile.is_zipfile, [save_dir / preferred, *saved_checkpoints(save_dir)]), None)
