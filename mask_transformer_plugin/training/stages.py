"""What a method's stages before its own training get from `train`: time, a teacher, and a place for files."""

import filecmp
import shutil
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
from .time_budget import Budget


class Stages:
    """The `Run` protocol."""

    def __init__(
        self,
        prepared: PreparedFolder,
        folder: Path,
        out: Path,
        seed: int,
        budget: Budget,
        train: Callable[[Options, float | None, Path], None],
    ) -> None:
        self.prepared, self.folder, self.seed = prepared, folder, seed
        self._out, self._budget, self._train = out, budget, train

    def seconds_for(self, stage: str, share: float) -> float | None:
        return self._budget.seconds_for(stage, share)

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
