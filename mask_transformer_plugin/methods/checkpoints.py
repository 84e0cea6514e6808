"""fairseq's checkpoints: what the task stores in them, reading them safely, and finding a whole one."""

import argparse
import pickle
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..data.prepared import PreparedFolder
from ..data.preprocessor import SUBWORDS_FILE
from ..errors import InputError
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


def read_checkpoint(path: Path, prepared: PreparedFolder) -> Checkpoint:
    if not path.is_file():
        raise InputError(f"the checkpoint {path} does not exist, or is not a file")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except (RuntimeError, OSError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is cut off, damaged or not a checkpoint") from error
    own = state.get("task_state", {}) if isinstance(state, dict) else {}
    check_task_state(own, prepared, str(path))
    method = own.get("method") or next(
        name for name, each in METHODS.items() if state["cfg"]["model"].arch in each.architectures
    )
    updates = state["optimizer_history"][-1]["num_updates"]
    return Checkpoint(path, method, own, state["cfg"], state["model"], updates)


def newest_whole_checkpoint(save_dir: Path, preferred: str = LAST_CHECKPOINT) -> Path | None:
    """fairseq writes only the first file of each save atomically, so a kill can cut off the others."""
    newest_first = sorted(save_dir.glob("checkpoint*.pt"), key=lambda path: -path.stat().st_mtime_ns)
    return next(filter(zipfile.is_zipfile, [save_dir / preferred, *newest_first]), None)
