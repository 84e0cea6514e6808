"""--max-epoch, against the batches that fairseq really makes."""

import pytest
import torch
from fairseq_cli import train
from support import TINY_RUN, parse_training, stock
from tiny_editor import PREPARED


def end_of_run(*line):
    """The epoch that would come next, and the batches that are done of it."""
    stock(train, *line)
    position = torch.load("checkpoints/checkpoint_last.pt")["extra_state"]["train_iterator"]
    assert torch.load("checkpoints/checkpoint_best.pt")["task_state"]["history"]
    return position["epoch"], position["iterations_in_epoch"]


@pytest.mark.parametrize(
    ("method", "flags"),
    [
        ("transformer", "--max-update 100000"),
        ("transformer", "--update-freq 1,4"),
        ("transformer", "--update-freq 2 --skip-remainder-batch"),
        ("infill", "--max-tokens 600"),
        ("editor", "--update-freq 2,1"),
    ],
)
def test_a_run_ends_with_its_last_epoch_and_saves(tiny_run, method, flags):
    assert end_of_run(*tiny_run(method), "--batch-size", 24, "--max-epoch", 2, *flags.split()) == (3, 0)


def test_a_resumed_run_counts_from_where_it_is(tiny_run):
    assert end_of_run(*tiny_run(), "--max-update", 3, "--max-epoch", 2) == (1, 3)
    assert end_of_run(*tiny_run(), "--max-epoch", 1, "--update-freq", 3) == (2, 0)


def test_only_torchruns_world_size_shortens_an_epoch(monkeypatch):
    def updates():
        return parse_training(PREPARED, *TINY_RUN, "--max-epoch", 1).max_update

    alone = updates()
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert updates() == alone
    for name, value in {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "1", "RANK": "0"}.items():
        monkeypatch.setenv(name, value)  # parsing connects to nothing
    assert updates() == (alone + 1) // 2
