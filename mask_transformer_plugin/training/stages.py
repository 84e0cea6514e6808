"""What a method's stages before its own training get from `train`: time, a teacher, and a place for files."""

import filecmp
import shutil
import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

from ..data.prepared import PreparedFolder
from ..files.storage import atomic_path
from ..inference.model_folder import load_model
from ..inference.pipeline import Pipeline, Rewritten
from ..methods.protocol import Options, Teacher
from ..nn.devices import default_device
from ..search.constraints import Constraints
from ..search.options import SearchOptions
from .work_folder import WorkFolder


class Stages:
    """The `Run` protocol. The time that earlier attempts spent counts too, up to their last stage's start."""

    def __init__(
        self,
        prepared: PreparedFolder,
        work: WorkFolder,
        out: Path,
        seed: int,
        minutes: float | None,
        started: float,
        train: Callable[[Options, float | None, Path], None],
    ) -> None:
        self.prepared, self.folder, self.seed = prepared, work.path, seed
        self._work, self._out, self._minutes, self._train = work, out, minutes, train
        self._started = started - work.notes.get("spent", 0)

    def spent(self) -> float:
        return time.monotonic() - self._started

    def seconds_for(self, stage: str, share: float) -> float | None:
        stages = self._work.notes.get("stages", {})
        if stage not in stages:  # a resumed stage keeps its time
            seconds = None if self._minutes is None else share * max(60 * self._minutes - self.spent(), 1)
            self._work.note(stages=(stages := stages | {stage: seconds}), spent=self.spent())
        return stages[stage]

    def train_teacher(self, options: Options, seconds: float | None) -> Teacher:
        self._train(options, seconds, self.folder / "teacher")
        model = load_model(self.folder / "teacher", default_device())

        def teacher(texts: Sequence[str], source: int, target: int, nbest: int) -> list[Rewritten]:
            pipeline = Pipeline(
                model.rewriter, SearchOptions(nbest=nbest), Constraints(model.rewriter.analyser)
            )
            documents = pipeline.transfer(texts, source, target, model.longest_sentence)
            return [sentence for _, sentences in documents for sentence in sentences]

        return teacher

    def leave(self, path: Path) -> Path:
        """An earlier copy that differs may have the user's corrections, so the new one gets a number."""
        for number in count(1):
            copy = self._out.with_name(
                f"{self._out.name}.{path.stem}{f'-{number}' * (number > 1)}{path.suffix}"
            )
            if not copy.exists():
                with atomic_path(copy) as partial:
                    shutil.copyfile(path, partial)
            if copy.is_file() and filecmp.cmp(path, copy, shallow=False):
                break
        return copy
