"""Running a model that stands for a system."""

import logging
from pathlib import Path

from ..corpus.corpus import has_train_split
from ..corpus.directions import Direction
from ..errors import InputError
from ..shipped import READY_MODELS
from .benchmark import Benchmark, direction_name, one_line
from .leakage import LeakageCheck

logger = logging.getLogger(__name__)


def is_model_folder(path: Path) -> bool:
    return (path / "model.json").is_file()


def names_model(text: str, benchmark: Benchmark) -> bool:
    """As for `transfer`, a corpus that has a shipped model's name does not hide it. Outputs do."""
    path = Path(text).expanduser()
    if is_model_folder(path):
        return True
    has_outputs = path.is_file() or (any(path.glob(f"{benchmark.split}.*.txt")) and not has_train_split(path))
    return text in READY_MODELS and not has_outputs


def run_models(models: dict[str, str], benchmark: Benchmark) -> dict[str, dict[Direction, list[str]]]:
    """Each model's outputs in every direction, as `transfer --from --to` gives them with default options."""
    from ..inference.api import StyleTransfer  # imports torch

    needed = sorted({style for each in benchmark.directions for style in (each.source, each.target)})
    leakage = LeakageCheck(benchmark)
    # All are checked before any is run, which takes far longer than loading it twice.
    for name, model in models.items():
        styles = StyleTransfer.load(model, device="cpu").styles
        if missing := [style for style in needed if style not in styles]:
            raise InputError(
                f"the model {name} has the styles {', '.join(styles)}, but not {', '.join(missing)} of "
                f"{benchmark.spec}; --style names a table's labels, and --from and --to choose directions"
            )
        folder = Path(model).expanduser()
        leakage.check(name, folder if is_model_folder(folder) else None)

    outputs: dict[str, dict[Direction, list[str]]] = {name: {} for name in models}
    for name, model in models.items():
        loaded = StyleTransfer.load(model)
        for direction in benchmark.directions:
            texts = benchmark.texts(direction)
            logger.info("running the model %s on %d texts, %s", name, len(texts), direction_name(direction))
            results = loaded.transfer(texts, to=direction.target, source_style=direction.source)
            outputs[name][direction] = [one_line(result.text) for result in results]
    return outputs
