"""fairseq's own Python functions, beside an import of the package."""

import pickle
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest
import torch
from fairseq_cli import train
from support import ENVIRONMENT, ROOT, build_trainer, run, stock
from tiny_editor import PREPARED

LOAD = """
from fairseq import checkpoint_utils
(model,), _, task = checkpoint_utils.load_model_ensemble_and_task(["../checkpoints/checkpoint_last.pt"])
print(type(model).__name__, *task.styles)
"""
USER_DIR = """
from argparse import Namespace
from fairseq import tasks, utils
utils.import_user_module(Namespace(user_dir="link/mask_transformer_plugin"))
print("masked_style_transfer" in tasks.TASK_REGISTRY)
"""


@pytest.fixture
def elsewhere(tiny_run):
    """A folder beside a run that was given its data by a relative path."""
    Path("prepared").symlink_to(PREPARED)
    stock(train, *tiny_run(), "--max-update", 1, prepared="prepared")
    (folder := Path("elsewhere").absolute()).mkdir()
    (folder / "link").symlink_to(ROOT)
    return folder


def test_a_checkpoint_loads_when_the_package_is_imported_before_fairseq(elsewhere):
    program = "import sys, mask_transformer_plugin\nassert 'torch' not in sys.modules" + LOAD + USER_DIR
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=elsewhere, env=ENVIRONMENT, text=True
    )
    assert printed.splitlines()[-2:] == ["StyleGenerator negative positive", "True"]


def test_a_checkpoint_loads_when_the_package_is_imported_after_fairseq(elsewhere):
    (program := elsewhere / "program.py").write_text(
        "import fairseq, mask_transformer_plugin" + LOAD + USER_DIR
    )
    printed = run(program, cwd=elsewhere).stdout
    assert printed.splitlines()[-2:] == ["StyleGenerator negative positive", "True"]


@pytest.mark.parametrize("method", ["transformer", "infill", "editor"])
@pytest.mark.parametrize("split", ["train", "valid"])
def test_a_dataset_gives_the_same_batch_after_pickling_as_a_spawned_worker_needs(tiny_run, method, split):
    trainer, _ = build_trainer(PREPARED, "--mask-share", 0.5, model=tiny_run(method))
    trainer.task.load_dataset(split)
    dataset = trainer.task.dataset(split)
    indices = list(islice(dataset.ordered_indices(), 4))
    first, second = (
        each.collater([each[index] for index in indices])
        for each in (dataset, pickle.loads(pickle.dumps(dataset)))
    )
    assert first.pop("transfers", None) == second.pop("transfers", None)
    torch.testing.assert_close(first, second)
