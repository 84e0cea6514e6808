"""The editor under fairseq's own commands. All but torchrun run in this process, to save time."""

import math
import socket
from contextlib import nullcontext
from itertools import islice
from unittest.mock import Mock

import pytest
import torch
from fairseq_cli import generate, interactive, train
from support import PLUGIN, ROOT, build_trainer, parse_training, run, same_weights, stock, tagged
from tiny_editor import OPPOSITES, PAIRS, PREPARED, STORED_EDITOR, STYLES, pairs_file

from mask_transformer_plugin.errors import InputError
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.inference.pipeline import Pipeline
from mask_transformer_plugin.search.constraints import Constraints
from mask_transformer_plugin.search.options import SearchOptions

pytestmark = pytest.mark.usefixtures("quick_runs")

EDITOR = ["--arch", "mask_editor", "--valid-transfers", 2, "--cpu"]


@pytest.fixture(scope="module")
def tuned(pairs, tmp_path_factory):
    """A checkpoint that still writes as the stored editor does."""
    folder = tmp_path_factory.mktemp("tuned")
    stock(train, *EDITOR, "--pairs", pairs, "--init", STORED_EDITOR, "--max-update", 1, "--save-dir", folder)
    return folder / "checkpoint_best.pt"


def test_a_run_validates_and_resumes_to_the_same_weights_and_then_learns_another_style(backbone, tmp_path):
    line = [*EDITOR, "--backbone", backbone("t5"), "--pairs", pairs_file(tmp_path / "pairs.csv", PAIRS[:5])]
    line += ["--batch-size", 2, "--max-update", 5, "--save-dir", tmp_path]
    stock(
        train, *line, "--target-style", "positive", "--save-interval-updates", 2, "--keep-interval-updates", 9
    )
    whole = torch.load(tmp_path / "checkpoint_last.pt")
    (tmp_path / "checkpoint_1_2.pt").replace(tmp_path / "checkpoint_last.pt")
    stock(
        train, *line, "--target-style", "positive", "--save-interval-updates", 2, "--keep-interval-updates", 9
    )
    resumed = torch.load(tmp_path / "checkpoint_last.pt")
    assert same_weights(whole["model"], resumed["model"])
    history = resumed["task_state"]["history"]
    assert [record["updates"] for record in history] == [2, 4, 5] and math.isfinite(history[-1]["loss"])
    assert resumed["task_state"]["editor"]["targets"] == ["positive"]

    start = ["--init-generator", tmp_path / "checkpoint_last.pt", "--save-dir", tmp_path / "next"]
    assert build_trainer(PREPARED, *start, model=line)[0].get_model().config.targets == STYLES


def test_an_update_asks_for_bf16_on_a_gpu(backbone, pairs, monkeypatch):
    autocast = Mock(return_value=nullcontext())
    monkeypatch.setattr("mask_transformer_plugin.tasks.masked_style_transfer.training_autocast", autocast)
    trainer, batches = build_trainer(PREPARED, model=[*EDITOR, "--backbone", backbone(), "--pairs", pairs])
    trainer.train_step([next(batches)])
    assert autocast.call_args.kwargs == {"bf16_on_gpu": True, "amp": False}


def test_two_processes_stay_identical_when_one_has_no_last_batch(backbone, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        launch = [
            "--nproc-per-node",
            2,
            "--master-addr",
            "127.0.0.1",
            "--master-port",
            probe.getsockname()[1],
        ]
    line = [PREPARED, *PLUGIN, *EDITOR, "--backbone", backbone(), "--distributed-backend", "gloo"]
    line += ["--pairs", pairs_file(tmp_path / "pairs.csv", PAIRS[:3]), "--batch-size", 2, "--max-epoch", 2]
    run("torchrun", *launch, ROOT / "tests/tasks/traced_train.py", *line, cwd=tmp_path)
    first, second = (read_lines(tmp_path / f"replica-{rank}.txt") for rank in range(2))
    assert first == second and len(set(first)) == 4
    assert (
        torch.load(tmp_path / "checkpoints/checkpoint_best.pt")["task_state"]["history"][-1]["updates"] == 4
    )


def test_generate_transfers_each_test_sentence(tuned):
    output = stock(generate, "--path", tuned, "--beam", 1, "--target-style", "positive")
    assert [at for at, _ in tagged(output, "D")] == [0, 1, 2, 3] and tagged(output, "D") != tagged(
        output, "T"
    )


@pytest.mark.parametrize("decoding", ["plain", "guided"])
def test_interactive_rewrites_into_the_other_style(tuned, decoding):
    output = stock(
        interactive,
        "--path",
        tuned,
        "--decoding",
        decoding,
        stdin="The soup was cold.\nThe staff was kind.\n\n",
    )
    assert [text for _, text in tagged(output, "D")] == ["The soup was warm.", "The staff was rude.", ""]


def test_what_the_editor_cannot_do_is_refused(tuned, pairs):
    with pytest.raises(InputError, match="does not sample"):
        stock(generate, "--path", tuned, "--sampling", "--beam", 1)
    for flags, message in {
        (): "needs --pairs",
        ("--rounds", 3): "--rounds is not for mask_editor",
        ("--criterion", "style_discriminator"): "has a loss of its own",
        ("--pairs", pairs, "--init-generator", tuned, "--lora-rank", 3): "has --lora-rank 32, not 3",
    }.items():
        with pytest.raises(InputError, match=message):
            parse_training(PREPARED, *EDITOR, *flags)


def test_bart_base_learns_to_rewrite_sentences_that_it_has_not_seen(tmp_path):
    updates = 12
    options = ["--pairs", pairs_file(tmp_path / "pairs.csv"), "--target-style", "positive", "--batch-size", 4]
    trainer, batches = build_trainer(PREPARED, *options, "--max-update", updates, "--lr", 0.001, model=EDITOR)

    def transfer():
        rewriter = trainer.task.method.rewriter(trainer.get_model().eval(), trainer.task.prepared, "torch")
        pipeline = Pipeline(rewriter, SearchOptions("plain", strength=0), Constraints(rewriter.analyser))
        texts = ["Luigi's lasagne was awful.", "The 2 waiters were rude."]
        return [own[0].candidates[0].text for _, own in pipeline.transfer(texts, 0, 1, 64)]

    assert transfer() == ["Luigi's lasagne was awful.", "The 2 waiters were rude."]
    trainer.lr_step_update()
    for batch in islice(batches, updates):
        trainer.train_step([batch])
    starts, words = zip(*(text.rstrip(".").rsplit(" ", 1) for text in transfer()), strict=True)
    assert starts == ("Luigi's lasagne was", "The 2 waiters were") and set(words) <= set(OPPOSITES.values())
