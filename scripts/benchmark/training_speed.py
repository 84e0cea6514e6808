"""Reconstruction training at the paper's sizes, and the `yelp-fast` recipe."""

import json
import shutil
from pathlib import Path

from measuring import Row, run_command
from paper_models import training_command

from mask_transformer_plugin.data.prepared import PreparedFolder

_UPDATES, _INTERVAL, _TURNS = 40, 10, 2


def measure_training(corpus: Path, out: Path) -> dict[str, Row]:
    tokens = int(PreparedFolder(out / "prepared").split("train").sizes.sum())
    rows: dict[str, Row] = {name: {"rates": [], "epoch_tokens": tokens} for name in ("stock", "ours")}
    for system, row in [*rows.items()] * _TURNS:
        options = ["--no-save", f"--save-dir={out / 'unsaved'}", f"--log-interval={_INTERVAL}"]
        run = run_command(*training_command(system, out, _UPDATES), *options)
        lines = [line.partition("| train_inner | ")[2] for line in (run.output + run.log).splitlines()]
        records = [json.loads(line) for line in lines if line][1:]  # the first includes warming up
        row["rates"] += [float(record["wps"]) for record in records]
        row |= {"megabytes": run.megabytes, "loss": float(records[-1]["loss"])}
    return rows


def measure_recipe(corpus: Path, out: Path) -> dict[str, Row]:
    """The time is from the raw corpus to the model folder."""
    folder, script = out / "yelp-fast", Path(__file__).parents[1] / "reproduce.sh"
    shutil.rmtree(folder, ignore_errors=True)
    run = run_command(script, "yelp-fast", corpus, folder)
    first, last = (path.stat().st_mtime for path in (folder / "warmup.settings", folder / "model/model.json"))
    scores = json.loads((folder / "scores-test.json").read_text())
    return {"yelp-fast": scores | {"seconds": last - first, "megabytes": run.megabytes}}
