"""MODEL.work, from which `train` resumes. A kill leaves it as a run's folder, or empty, or gone."""

import json
import logging
import shutil
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.disk import durable_rename, hidden_beside
from ..files.storage import is_partial, write_json

logger = logging.getLogger(__name__)

_RUN_FILE, _SETTINGS = "run.json", "mask_transformer_run"


class WorkFolder:
    """Its user must hold the claim on the model folder."""

    def __init__(self, out: Path, settings: dict[str, Any]) -> None:
        self.path = out.with_name(f"{out.name}.work")
        self.checkpoints, self.log = self.path / "checkpoints", self.path / "train.log"
        self.notes: dict[str, Any] = {_SETTINGS: settings}
        self._discarded = hidden_beside(self.path, ".discarded")

    def is_this_run(self) -> bool:
        notes = self._read_notes()
        return notes is not None and notes[_SETTINGS] == self.notes[_SETTINGS]

    def open(self, *, overwrite: bool) -> None:
        if self.is_this_run():
            logger.info("going on with the run in %s", self.path)
            self.notes |= self._read_notes() or {}
            return
        if self._read_notes() is None:
            if self.path.is_file() or (self.path.exists() and not all(map(is_partial, self.path.iterdir()))):
                raise InputError(f"{self.path} is needed for checkpoints but holds something else; move it")
        elif not overwrite:
            raise InputError(
                f"{self.path} holds a run with other data or options; repeat its command to finish it, "
                "or pass --overwrite to start again"
            )
        if self.path.exists() and any(self.path.iterdir()):
            self.remove()
        self.note()

    def note(self, **notes: Any) -> None:
        self.notes |= notes
        write_json(self.path / _RUN_FILE, self.notes)

    def remove(self) -> None:
        """Renamed first, so that half of it is never taken for a run."""
        durable_rename(self.path, self._discarded)
        self.sweep()

    def sweep(self) -> None:
        """Clear away what a kill left half removed or half written."""
        if self._discarded.is_symlink():
            self._discarded.unlink()
        elif self._discarded.exists():
            shutil.rmtree(self._discarded)
        if self.is_this_run():
            for path in filter(is_partial, [*self.path.glob(".*"), *self.checkpoints.glob(".*")]):
                path.unlink()

    def _read_notes(self) -> dict[str, Any] | None:
        try:
            notes = json.loads((self.path / _RUN_FILE).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return None
        return notes if isinstance(notes, dict) and _SETTINGS in notes else None
