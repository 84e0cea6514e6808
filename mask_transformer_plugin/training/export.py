"""From a checkpoint to a model folder."""

from pathlib import Path
from typing import Any

from ..data.prepared import PreparedFolder
from ..files.storage import write_json, write_text
from ..inference.model_folder import HISTORY_FILE
from ..methods.checkpoints import History, read_checkpoint
from ..methods.exported import CARD_FILE, MODEL_FORMAT
from ..methods.registry import method_named
from .model_card import model_card


def export_model(
    prepared: PreparedFolder,
    path: Path,
    out: Path,
    *,
    overwrite: bool,
    half: bool = False,
    self_contained: bool = False,
    history: History | None = None,
    notes: dict[str, Any] | None = None,
    command: str | None = None,
) -> None:
    """`history` replaces the checkpoint's, which ends where it was saved.

    `notes` go in the manifest, and `train`'s `command` in the card.
    """
    checkpoint = read_checkpoint(path, prepared)
    prepared = prepared.masked_as_in(checkpoint.task_state)
    method = method_named(checkpoint.method)
    with MODEL_FORMAT.create(out, overwrite=overwrite) as (staging, manifest):
        manifest |= {
            "method": checkpoint.method,
            "updates": checkpoint.updates,
            "longest_sentence": prepared.manifest["longest_sentence"],
            **(notes or {}),
            **method.analyser(checkpoint, prepared).save(staging, half=half),
        }
        write_json(staging / HISTORY_FILE, history or checkpoint.history)
        is_interrupted = bool(manifest.get("interrupted"))
        card = model_card(prepared, checkpoint, command=command, is_interrupted=is_interrupted)
        write_text(staging / CARD_FILE, card)
        method.export(checkpoint, prepared, staging, half=half)
        if self_contained:
            method.make_self_contained(staging, half=half)
