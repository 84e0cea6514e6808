"""Reconstruction training at the paper's sizes, and the `yelp-fast` recipe."""

import json
import shutil
from pathlib import Path

from measuring import Row, Run, run_command
from paper_models import training_command

from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.nn.devices import has_native_bf16

_UPDATES, _INTERVAL, _TURNS = 40, 10, 2
_PRECISIONS = ["fp32", "bf16"] if has_native_bf16() else ["fp32"]  # the last is this CPU's default


def _run_in(precision: str, *command: object) -> Run:
    return run_command("env", f"MASK_TRANSFORMER_CPU_PRECISION={precision}", *command)


def measure_training(corpus: Path, out: Path) -> dict[str, Row]:
    tokens = int(PreparedFolder(out / "prepared").split("train").sizes.sum())
    names = ["stock fp32", *(f"ours {precision}" for precision in _PRECISIONS)]
    rows: dict[str, Row] = {name: {"rates": [], "epoch_tokens": tokens} for name in names}
    for name, row in [*rows.items()] * _TURNS:
        system, precision = name.split()
        options = ["--no-save", f"--save-dir={out / 'unsaved'}", f"--log-interval={_INTERVAL}"]
        run = _run_in(precision, *training_command(system, out, _UPDATES), *options)
        lines = [line.partition("| train_inner | ")[2] for line in (run.output + run.log).splitlines()]
        records = [json.loads(line) for line in lines if line][1:]  # the first includes warming up
        row["rates"] += [float(record["wps"]) for record in records]
        row |= {"megabytes": run.megabytes, "loss": float(records[-1]["loss"])}
    return rows


def measure_recipe(corpus: Path, out: Path) -> dict[str, Row]:
    """The last precision's model stays, for the parts that decode."""
    return {precision: _recipe(corpus, out / "yelp-fast", precision) for precision in _PRECISIONS}


def _recipe(corpus: Path, folder: Path, precision: str) -> Row:
    """The time is from the raw corpus to the model folder."""
    shutil.rmtree(folder, ignore_errors=True)
    run = _run_in(precision, Path(__file__).parents[1] / "reproduce.sh", "yelp-fast", corpus, folder)
    first, last = (path.stat().st_mtime for path in (folder / "warmup.settings", folder / "model/model.json"))
    scores = json.loads((folder / "scores-test.json").read_text())
    return scores | {"seconds": last - first, "megabytes": run.megabytes}
