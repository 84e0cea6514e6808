"""`train --minutes`, on a clock that only the updates move."""

import re
import signal
from dataclasses import replace

import pytest
import torch
from support import TINY_RUN, tiny_infill

from mask_transformer_plugin.methods.exported import MODEL_FORMAT
from mask_transformer_plugin.methods.infill import soft_sampling
from mask_transformer_plugin.methods.registry import METHODS
from mask_transformer_plugin.methods.schedule import Schedule
from mask_transformer_plugin.methods.transformer import adversarial, method
from mask_transformer_plugin.nn import fitting

COSTS = {"transformer": adversarial.PHASE_COSTS, "infill": soft_sampling.PHASE_COSTS}


@pytest.fixture
def train(prepared_three, tiny_encoder, tmp_path, command, monkeypatch):
    for name, line in {"transformer": TINY_RUN, "infill": tiny_infill(tiny_encoder)}.items():
        tiny = {flag[2:]: str(value) for flag, value in zip(line[::2], line[1::2], strict=True)}
        monkeypatch.setitem(METHODS, name, replace(METHODS[name], fairseq_options=lambda *_, own=tiny: own))
    monkeypatch.setattr(method, "_FEWEST_USABLE", 20)
    line = ["train", prepared_three, "--out", tmp_path / "model", "--keep-work"]
    return lambda *options, status=0: command(*line, *options, status=status).err


def usual_seconds(task, update):
    return COSTS[task.method.description.name][Schedule.from_options(task.cfg).phase(update)]


def last_checkpoint(root):
    return torch.load(root / "model.work/checkpoints/checkpoint_last.pt")


@pytest.mark.parametrize(
    ("name", "before", "after"), [("transformer", 1, 4), ("transformer", 4, 1), ("infill", 1, 4)]
)
def test_a_run_ends_on_time_with_its_rounds_when_the_speed_changes(
    train, clock, tmp_path, name, before, after
):
    clock.seconds_for = lambda *at: usual_seconds(*at) * (before if clock.now < 25 else after)
    train("--method", name, "--minutes", 2)
    assert 105 < clock.now <= 125
    last = last_checkpoint(tmp_path)
    updates, planned = last["optimizer_history"][-1]["num_updates"], last["cfg"]["task"]
    assert planned["reconstruction_updates"] + 2 < updates == planned["max_update"]


def test_the_learning_rate_falls_to_the_end_that_the_run_gets(train, clock, monkeypatch):
    rates, step = [], torch.optim.AdamW.step

    def noting_the_rate(optimizer, *arguments):
        rates.append(optimizer.param_groups[0]["lr"])
        return step(optimizer, *arguments)

    monkeypatch.setattr(torch.optim.AdamW, "step", noting_the_rate)
    ends = []
    clock.seconds_for = lambda task, update: ends.append(task.cfg.reconstruction_updates) or 1
    train("--minutes", 0.75)
    assert max(rates) == pytest.approx(0.256 / 16) and rates[ends[-1] - 1] < max(rates) / 10


def test_too_little_time_is_named_early_with_a_time_that_is_enough(train, clock, tmp_path):
    def seconds_for(task, update):
        if update == 5 and not (tmp_path / "model").exists():
            signal.raise_signal(signal.SIGINT)
        return 6 * usual_seconds(task, update)

    clock.seconds_for = seconds_for
    printed = train("--minutes", 2, status=130)
    (advised,) = re.findall(r"--minutes 2 is too short .* Start again with --minutes (\d+)", printed)
    assert int(advised) <= 5 and "too short" not in train("--minutes", advised, "--overwrite")
    assert last_checkpoint(tmp_path)["cfg"]["task"]["reconstruction_updates"] >= 20


def test_a_run_that_must_be_late_says_so(train, clock, monkeypatch):
    def slow_stage(self, run, options):
        clock.now += 60
        return options

    monkeypatch.setattr(method.MaskTransformer, "run_stages", slow_stage)
    clock.seconds_for = usual_seconds
    assert "took 1.0 of --minutes 1, so the run will take about 1.2" in train("--minutes", 1)
    assert 65 < clock.now <= 72


@pytest.mark.parametrize(("options", "shortened"), [([], 2), (["--ranker-epochs", 1], 1)])
def test_preparing_keeps_to_its_share_unless_its_epochs_are_given(
    train, corpus, clock, command, tmp_path, monkeypatch, options, shortened
):
    def slow_batches(*arguments, batches=fitting.shuffled_batches):
        for batch in batches(*arguments):
            clock.now += 0.5
            yield batch

    monkeypatch.setattr(fitting, "shuffled_batches", slow_batches)
    monkeypatch.setattr(fitting, "_LEAST_UPDATES", 5)
    files = [f"{style}={corpus}/train.{style}.txt" for style in ("negative", "positive")]
    sizes = ["--classifier-dim", 8, "--ranker-dim", 8]
    printed = command("train", *files, "--out", tmp_path / "m", "--minutes", 1, *sizes, *options).err
    assert printed.count("--minutes left time for 14 of the") == shortened


def test_a_resumed_run_gets_the_rest_of_its_time(train, clock, tmp_path):
    def seconds_for(task, update):
        if update == 19:
            signal.raise_signal(signal.SIGINT)
        return usual_seconds(task, update)

    clock.seconds_for = seconds_for
    train("--minutes", 1, status=130)
    clock.now += 1000
    assert "training from update 20 of" in train("--minutes", 1)
    assert 52 < clock.now - 1000 <= 60 and not MODEL_FORMAT.read(tmp_path / "model").get("interrupted")
