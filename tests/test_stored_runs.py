"""Outputs and checkpoints of the first release, which later ones must reproduce and resume."""

import json
import shutil

import pytest
import torch
from support import PLUGIN, ROOT, run

from mask_transformer_plugin import StyleTransfer

STORED = ROOT / "tests" / "stored"
RUNS = STORED / "v1-runs"


@pytest.fixture(scope="module")
def shipped():
    return StyleTransfer.load("yelp", device="cpu")


@pytest.mark.parametrize(
    "case", json.loads((RUNS / "guided.json").read_text()), ids=lambda case: str(case["options"])
)
def test_the_shipped_model_gives_its_recorded_guided_outputs(shipped, case):
    results = shipped.transfer(case["sources"], **case["options"])
    assert [[each.text for each in (best, *best.alternatives)] for best in results] == case["texts"]
    assert [result.masked for result in results] == case["masked"]
    assert [result.confidence for result in results] == pytest.approx(case["confidences"], abs=1e-3)


@pytest.mark.parametrize("name", ["adversarial", "infill"])
def test_a_checkpoint_in_its_second_stage_resumes_as_it_did(name, tmp_path):
    recorded = json.loads((RUNS / "resumed.json").read_text())[name]
    prepared = shutil.copytree(STORED / "v1" / "prepared", tmp_path / "prepared")
    last = shutil.copy(RUNS / f"{name}.pt", tmp_path / "checkpoint_last.pt")
    options = [*recorded["options"].split(), "--max-update", recorded["max_update"]]
    run("fairseq-train", prepared, *PLUGIN, "--cpu", "--save-dir", tmp_path, *options, cwd=tmp_path)

    before, after = torch.load(RUNS / f"{name}.pt"), torch.load(last)
    history = after["task_state"]["history"]
    assert [record["updates"] for record in history] == recorded["validated_at"]
    assert history[-1]["loss"] == pytest.approx(recorded["loss"], abs=0.01)
    for part, wanted in recorded["moved"].items():
        changes = (after[part][key].double() - before[part][key].double() for key in after[part])
        assert sum(change.abs().sum().item() for change in changes) == pytest.approx(wanted, rel=0.02)
