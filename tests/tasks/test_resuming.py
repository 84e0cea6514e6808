"""Which checkpoint fairseq-train goes on from, and what it leaves alone."""

import os
import shutil
from pathlib import Path

import pytest
import torch
from fairseq_cli import interactive
from fairseq_cli import train as fairseq_train
from support import STORED, TINY_RUN, parse_training, same_weights, stock, tagged
from tiny_editor import PREPARED

from mask_transformer_plugin import InputError
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.methods import checkpoints

LAST, BEST = Path("checkpoints/checkpoint_last.pt"), Path("checkpoints/checkpoint_best.pt")


@pytest.fixture
def train(tiny_run):
    return lambda updates, *flags: stock(fairseq_train, *tiny_run(), "--max-update", updates, *flags)


@pytest.fixture
def earlier(train, made_once):
    """checkpoints/ holds a run that ended after 4 updates, 2 of them in its rounds."""
    folder = made_once("earlier run", lambda at: train(4, "--save-dir", at, "--mask-share", 0.5))
    shutil.copytree(folder, LAST.parent)


def validated_at(path=LAST):
    return [record["updates"] for record in torch.load(path)["task_state"]["history"]]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*.pt")}


def test_a_run_with_a_suffix_goes_on_from_its_own_checkpoints(earlier, train):
    others = files()
    for updates in (3, 5):
        train(updates, "--checkpoint-suffix", "_b")
    last = LAST.with_stem("checkpoint_last_b")
    assert validated_at(last) == [3, 5]
    last.write_bytes(b"cut off")
    train(6, "--checkpoint-suffix", "_b")
    assert validated_at(last)[0] == 3 and others.items() <= files().items()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--restore-file checkpoint_best.pt", "checkpoint_best.pt does not exist"),
        ("--restore-file copy.pt", "would replace the checkpoints in checkpoints"),
        ("--reset-optimizer", "starts the schedule again, so choose another --save-dir"),
        (f"--finetune-from-model {BEST}", "starts a new run, which would replace"),
        (f"--init-generator {BEST}", "starts a new run, which would replace"),
        ("--embed-dim 32", "trained with --embed-dim 16, not 32"),
        ("--discriminator conditional", "trained with --discriminator multiclass, not conditional"),
        ("--optimizer sgd", "trained with --optimizer torch_adam, not sgd"),
        ("--best-checkpoint-metric loss", "add --reset-meters"),
        ("--save-dir new --continue-once gone.pt", "gone.pt does not exist"),
        ("--save-dir new --finetune-from-model gone.pt", "gone.pt does not exist"),
    ],
)
def test_what_would_lose_an_earlier_run_is_refused(earlier, train, flags, cause):
    shutil.copy(LAST, "copy.pt")
    before = files()
    with pytest.raises(InputError, match=cause):
        train(6, *flags.split())
    assert files() == before


@pytest.mark.parametrize("flag", ["--restore-file", "--continue-once"])
def test_the_schedule_comes_from_the_file_that_is_loaded(earlier, flag):
    line = [*TINY_RUN, "--criterion", "style_discriminator", "--max-update", 400, "--save-dir", "new"]
    assert parse_training(PREPARED, *line).reconstruction_updates > 4
    assert parse_training(PREPARED, *line, flag, LAST).reconstruction_updates == 2


def test_the_encoder_comes_from_the_file_that_is_loaded(tiny_run):
    line = ["--arch", "mask_infill", "--criterion", "style_discriminator", "--valid-transfers", 2, "--cpu"]
    stock(fairseq_train, *line, "--restore-file", STORED / "v1-runs" / "infill.pt", "--max-update", 5)
    assert validated_at() == [4, 5]


def test_a_file_with_a_name_of_the_users_own_does_not_cancel_fine_tuning(earlier, train):
    Path("new").mkdir()
    start = shutil.copy(LAST, "new/checkpoint_pretrained.pt")
    train(1, "--save-dir", "new", "--finetune-from-model", start, "--lr", 0, "--generator-lr", 0)
    assert validated_at("new/checkpoint_last.pt") == [1]
    assert same_weights(torch.load("new/checkpoint_last.pt")["model"], torch.load(start)["model"])


def test_a_fine_tuning_command_goes_on_when_it_is_repeated_and_says_so(earlier, train, caplog):
    for updates in (1, 2):
        train(updates, "--save-dir", "new", "--finetune-from-model", LAST)
    assert validated_at("new/checkpoint_last.pt") == [1, 2]
    assert "and not from --finetune-from-model" in caplog.text


@pytest.mark.parametrize("flags", [["--finetune-from-model"], ["--reset-optimizer", "--restore-file"]])
def test_a_checkpoint_of_another_corpus_is_refused_while_parsing(earlier, tiny_run, prepared_three, flags):
    with pytest.raises(InputError, match="was trained with other styles"):
        parse_training(prepared_three, *tiny_run(), *flags, LAST)


def test_a_finished_run_says_so_and_gains_no_update(earlier, train, caplog):
    before = files()
    train(4)
    assert files() == before and "this run has finished, after 4 updates" in caplog.text


def test_a_run_without_its_optimizers_state_does_not_start_its_schedule_again(train):
    train(3, "--no-save-optimizer-state")
    before = files()
    train(3, "--no-save-optimizer-state")
    with pytest.raises(InputError, match="was saved with --no-save-optimizer-state"):
        train(5)
    assert files() == before


def test_a_resumed_run_keeps_its_mask_share(earlier, train):
    train(5)
    assert torch.load(LAST)["task_state"]["mask_share"] == 0.5


def test_interactive_follows_the_checkpoints_mask_share(earlier):
    def masked(*flags):
        line = ["--path", LAST, "--beam", 1, "--max-len-b", 2, *flags]
        return tagged(stock(interactive, *line, stdin="The soup that we had today was awful.\n"), "S")

    prepared_share = PreparedFolder(PREPARED).manifest["masker"]["mask_share"]
    assert masked() == masked("--mask-share", 0.5) != masked("--mask-share", prepared_share or 0.1)


def test_a_resumed_run_keeps_its_count_for_patience(train, caplog):
    frozen = ["--lr", 0, "--generator-lr", 0, "--patience", 3, "--save-interval-updates", 1]
    train(20, *frozen, "--save-dir", "whole")
    train(5, *frozen)
    for _ in range(2):
        train(20, *frozen)
    assert validated_at() == validated_at("whole/checkpoint_last.pt") == [1, 2, 3, 4, 5, 6, 7]
    assert "raise --patience to go on" in caplog.text


def test_weights_that_were_read_do_not_follow_a_rewritten_file(earlier):
    weights = checkpoints.read_checkpoint(LAST, PreparedFolder(PREPARED)).weights
    with LAST.open("r+b") as file:  # in place, as fairseq's copy is
        file.write(bytes(LAST.stat().st_size))
    assert same_weights(weights, torch.load(BEST)["model"])


def test_a_checkpoint_that_is_rewritten_while_it_is_read_is_refused(earlier, monkeypatch):
    load = torch.load
    monkeypatch.setattr(torch, "load", lambda *file, **how: (os.utime(LAST, (1, 1)), load(*file, **how))[1])
    with pytest.raises(InputError, match="was rewritten while it was being read"):
        checkpoints.read_checkpoint(LAST, PreparedFolder(PREPARED))
