"""Outputs and checkpoints of earlier releases, which later ones must reproduce and resume."""

import json
import shutil
from itertools import product

import pytest
import torch
from support import PLUGIN, STORED, run

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.data import preprocessor
from mask_transformer_plugin.search.rewriter import Rewriter

RUNS, V2 = STORED / "v1-runs", STORED / "v2"
RECORDED_V2 = json.loads((V2 / "outputs.json").read_text())


@pytest.fixture(scope="module")
def shipped():
    """As it was released, without its table of substitutions."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(preprocessor, "load_substitutions", lambda path: {})
        return StyleTransfer.load("yelp", device="cpu")


@pytest.mark.parametrize(
    "case", json.loads((RUNS / "guided.json").read_text()), ids=lambda case: str(case["options"])
)
def test_the_shipped_model_gives_its_recorded_guided_outputs(shipped, case, monkeypatch):
    # These record the search. When they were made, it also got a text's sentences that have no style.
    monkeypatch.setattr(Rewriter, "carry_style", lambda _, requests: [True] * len(requests))
    results = shipped.transfer(case["sources"], **case["options"])
    assert [[each.text for each in (best, *best.alternatives)] for best in results] == case["texts"]
    assert [result.masked for result in results] == case["masked"]
    assert [result.confidence for result in results] == pytest.approx(case["confidences"], abs=1e-3)


def assert_resumes_as_recorded(checkpoint, recorded, tmp_path):
    prepared = shutil.copytree(STORED / "v1" / "prepared", tmp_path / "prepared")
    last = shutil.copy(checkpoint, tmp_path / "checkpoint_last.pt")
    options = [*recorded["options"].split(), "--max-update", recorded["max_update"]]
    run("fairseq-train", prepared, *PLUGIN, "--cpu", "--save-dir", tmp_path, *options, cwd=tmp_path)
    before, after = torch.load(checkpoint), torch.load(last)
    history = after["task_state"]["history"]
    assert [record["updates"] for record in history] == recorded["validated_at"]
    assert history[-1]["loss"] == pytest.approx(recorded["loss"], abs=0.01)
    for part, wanted in recorded["moved"].items():
        changes = (after[part][key].double() - before[part][key].double() for key in after[part])
        assert sum(change.abs().sum().item() for change in changes) == pytest.approx(wanted, rel=0.02)


@pytest.mark.parametrize("name", ["adversarial", "infill"])
def test_a_checkpoint_in_its_second_stage_resumes_as_it_did(name, tmp_path):
    recorded = json.loads((RUNS / "resumed.json").read_text())[name]
    assert_resumes_as_recorded(RUNS / f"{name}.pt", recorded, tmp_path)


def test_a_checkpoint_of_version_2_resumes_as_it_did(tmp_path):
    state = torch.load(V2 / "checkpoint.pt")["task_state"]
    assert (state["format_version"], state["method"]) == (2, "transformer")
    recorded = {"options": RECORDED_V2["options"], **RECORDED_V2["resumed"]}
    assert_resumes_as_recorded(V2 / "checkpoint.pt", recorded, tmp_path)


@pytest.mark.usefixtures("unprotected_names")
def test_a_model_of_version_2_and_a_new_export_of_its_checkpoint_give_the_recorded_outputs(tmp_path, command):
    assert json.loads((V2 / "model" / "model.json").read_text())["format_version"] == 2
    command("export", STORED / "v1" / "prepared", V2 / "checkpoint.pt", "--out", tmp_path, "--half")
    for folder, decoding in product((V2 / "model", tmp_path), ("plain", "guided")):
        model, wanted = StyleTransfer.load(folder, device="cpu"), RECORDED_V2[decoding]
        results = model.transfer(
            RECORDED_V2["sources"], "positive", source_style="negative", decoding=decoding
        )
        assert [result.text for result in results] == wanted["texts"]
        assert [result.confidence for result in results] == pytest.approx(wanted["confidences"], abs=1e-3)
