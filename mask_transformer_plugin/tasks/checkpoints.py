"""Reading checkpoints safely, and finding a whole one after a crash."""

import argparse
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ..data.prepared import PreparedFolder
from ..errors import InputError
from ..models.config import GeneratorConfig
from ..models.generator import config_from_arguments

CHECKPOINT_VERSION = 1
LAST_CHECKPOINT, BEST_CHECKPOINT = "checkpoint_last.pt", "checkpoint_best.pt"

# Checkpoints hold their options as a Namespace. With that allowed, torch's `weights_only` can stay on.
torch.serialization.add_safe_globals([argparse.Namespace])


def checkpoint_stamp(prepared: PreparedFolder) -> dict[str, Any]:
    """The task's state in a checkpoint: its format, what its token ids mean, and how it masked."""
    return {
        "format_version": CHECKPOINT_VERSION,
        "subwords": prepared.manifest["files"]["subwords.model"],
        "styles": prepared.styles,
        "mask_share": prepared.mask_share,
    }


def check_stamp(stamp: dict[str, Any], prepared: PreparedFolder, name: str = "the checkpoint") -> None:
    if "format_version" not in stamp:
        raise InputError(f"{name} was not trained with --task masked_style_transfer")
    if stamp["format_version"] > CHECKPOINT_VERSION:
        raise InputError(
            f"{name} has format version {stamp['format_version']}, and this release reads up to "
            f"{CHECKPOINT_VERSION}; upgrade mask-transformer"
        )
    for key in ("styles", "subwords"):
        if stamp[key] != checkpoint_stamp(prepared)[key]:
            raise InputError(f"{name} was trained with other {key} than those of {prepared.path}")


def read_checkpoint(path: Path, prepared: PreparedFolder) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"the checkpoint {path} does not exist, or is not a file")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except (RuntimeError, OSError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is cut off, damaged or not a checkpoint") from error
    check_stamp(state.get("task_state", {}) if isinstance(state, dict) else {}, prepared, str(path))
    return state


def check_same_sizes(state: dict[str, Any], config: GeneratorConfig, name: str) -> None:
    if "infill" in state["task_state"]:
        raise InputError(f"{name} was trained with --arch mask_infill")
    saved = replace(config_from_arguments(state["cfg"]["model"]), dropout=config.dropout)
    if saved != config:
        raise InputError(f"{name} has other sizes: {saved}, not {config}")


def restored_checkpoint(options: Any) -> Path:
    """The file that fairseq resumed from."""
    last = options.restore_file == LAST_CHECKPOINT
    return Path(options.save_dir) / LAST_CHECKPOINT if last else Path(options.restore_file)


def updates_in(state: dict[str, Any]) -> int:
    return state["optimizer_history"][-1]["num_updates"]


def newest_whole_checkpoint(save_dir: Path, preferred: str = LAST_CHECKPOINT) -> Path | None:
    """fairseq writes only the first file of each save atomically, so a kill can cut off the others."""
    newest_first = sorted(save_dir.glob("checkpoint*.pt"), key=lambda path: -path.stat().st_mtime_ns)
    return next(filter(zipfile.is_zipfile, [save_dir / preferred, *newest_first]), None)
