"""`train` under kills, signals, a full disk and NaN. scripts/check_faults.py does the real kills."""

import json
import logging
import math
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from crashes import contents, kill_points, room_for
from support import SHORT_ROUNDS, TINY_RUN

from mask_transformer_plugin import StyleTransfer, interruption
from mask_transformer_plugin.cli.main import main
from mask_transformer_plugin.inference.model_folder import load_model
from mask_transformer_plugin.methods.exported import MODEL_FORMAT
from mask_transformer_plugin.methods.registry import METHODS
from mask_transformer_plugin.methods.transformer.adversarial import AdversarialObjective
from mask_transformer_plugin.methods.transformer.method import MaskTransformer
from mask_transformer_plugin.tasks.validation import TransferValidator

ACTIONS = {}  # by the number of the update in which each is due


class ActingObjective(AdversarialObjective):
    def frozen_parameters(self, update):
        """The task asks once the gradients are known, just before the optimizer's step."""
        if act := ACTIONS.pop(update + 1, None):
            act(self)
        return super().frozen_parameters(update)


class ActingMethod(MaskTransformer):
    def objective(self, task, network, criterion_options):
        criterion = super().objective(task, network, criterion_options).criterion
        return ActingObjective(network, criterion, task.cfg)


@pytest.fixture(scope="module")
def train(prepared_three):
    """The command line for a folder, with a tiny model that has dropout, every phase and two saves."""
    line = [*TINY_RUN, *SHORT_ROUNDS, "--dropout", "0.1", "--save-interval-updates", "4"]
    tiny = {flag.removeprefix("--"): value for flag, value in zip(line[::2], line[1::2], strict=True)}
    description = replace(METHODS["transformer"], load=ActingMethod, fairseq_options=lambda *_: tiny)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(METHODS, description.name, description)
        yield lambda root: ["train", str(prepared_three), "--out", str(root / "model"), "--updates", "6"]


@pytest.fixture(scope="module")
def unbroken(train, tmp_path_factory):
    """A whole run's folder, and what kills at its delicate moments would have left."""
    root, seen = tmp_path_factory.mktemp("unbroken"), set()

    def is_delicate(action, name):
        is_first = (action, name) not in seen
        seen.add((action, name))
        if action == "replace":
            if name in ("run.json", "checkpoint_best.pt"):
                return is_first or ("replace", "checkpoint_last.pt") in seen
            return name in ("model", ".model.work.discarded") or (
                name == "checkpoint_last.pt" and not is_first
            )
        return name == "checkpoints"

    with kill_points(root, tmp_path_factory.mktemp("kills"), is_delicate) as states:
        assert main(train(root)) == 0
    return root, states


@pytest.fixture
def at_update():
    """`at_update(number, act)` calls `act(objective)` once, as the update with this number ends."""
    yield ACTIONS.__setitem__
    missed = list(ACTIONS)
    ACTIONS.clear()
    assert not missed


def test_after_a_kill_the_same_command_gives_the_same_bytes_and_no_litter(train, unbroken, command):
    root, states = unbroken
    assert len(states) >= 7 and [path.name for path in root.iterdir()] == ["model"]
    for state in states:
        left = sorted(contents(state))
        command(*train(state))
        assert contents(state) == contents(root), left


def test_the_curve_covers_the_whole_run_whichever_checkpoint_is_best(train, tmp_path, command, monkeypatch):
    scores = iter([9.0, 1.0])
    monkeypatch.setattr(
        TransferValidator, "summarise", lambda self, stats, warn: stats.update(transfer_score=next(scores))
    )
    command(*train(tmp_path))
    history = load_model(tmp_path / "model").history
    assert MODEL_FORMAT.read(tmp_path / "model")["updates"] == 4
    assert [(record["updates"], record["transfer_score"]) for record in history] == [(4, 9), (6, 1)]
    assert list(history[0]) == ["updates", "loss", "transfer_score", "style", "content", "fluency"]


def test_a_finished_model_is_up_to_date_for_its_own_command_alone(train, unbroken, command):
    line = train(unbroken[0])
    assert "is up to date" in command(*line).err
    assert "--overwrite" in command(*line, "--seed", 2, status=2).err


def test_a_signal_leaves_a_usable_model_that_the_same_command_replaces(
    train, unbroken, tmp_path, command, at_update
):
    for number, updates in [(signal.SIGINT, 1), (signal.SIGTERM, 5)]:
        at_update(updates, lambda _, number=number: signal.raise_signal(number))
        message = command(*train(tmp_path), status=128 + number).err
        assert "holds a usable model" in message and "the same command goes on" in message
        assert MODEL_FORMAT.read(tmp_path / "model")["updates"] == updates
    assert len(StyleTransfer.load(tmp_path / "model").transfer(["Bad."], "neutral", decoding="plain")) == 1
    assert "training from update 5 of 6" in command(*train(tmp_path)).err
    assert contents(tmp_path) == contents(unbroken[0])


def test_a_signal_spares_an_earlier_finished_model(train, unbroken, tmp_path, command, at_update):
    model = shutil.copytree(unbroken[0] / "model", tmp_path / "model")
    at_update(1, lambda _: signal.raise_signal(signal.SIGINT))
    assert "still holds the earlier" in command(*train(tmp_path), "--seed", 2, "--overwrite", status=130).err
    assert contents(model) == contents(unbroken[0] / "model")


def test_a_second_signal_stops_at_once_unless_it_is_an_echo(monkeypatch):
    with interruption.handling_signals(stop := interruption.StopRequest()):
        monkeypatch.setattr(time, "monotonic", lambda: 100.0)
        for _ in range(2):
            signal.raise_signal(signal.SIGTERM)
        assert stop.signal_number == signal.SIGTERM
        monkeypatch.setattr(time, "monotonic", lambda: 105.0)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_a_second_run_on_one_folder_is_refused(train, unbroken, tmp_path, command, at_update):
    rival = [*train(tmp_path), "--seed", "2", "--overwrite"]
    with ThreadPoolExecutor() as others:
        at_update(5, lambda _: others.submit(main, rival).result())
        assert "another run is writing" in command(*train(tmp_path)).err
    assert contents(tmp_path) == contents(unbroken[0])


def test_a_full_disk_is_named_and_the_run_goes_on_when_there_is_room(
    train, unbroken, tmp_path, command, monkeypatch
):
    # Handlers from before this test write to pytest's capture files, or to streams that it has closed.
    for logger in [logging.root, *logging.root.manager.loggerDict.values()]:
        if isinstance(logger, logging.Logger):
            monkeypatch.setattr(logger, "handlers", [])
    (tmp_path / "model.work").mkdir()
    with room_for(10**4):  # too little even for the log
        message = command(*train(tmp_path), status=2).err
    assert "the disk is full" in message and "Traceback" not in message
    command(*train(tmp_path))
    assert contents(tmp_path) == contents(unbroken[0])


@pytest.mark.parametrize("name", ["run-10:30", "${x}", "a\\b ${oops"])
def test_any_legal_path_serves(train, unbroken, tmp_path, command, at_update, name):
    line = train(root := tmp_path / name)
    line[1] = shutil.copytree(line[1], tmp_path / f"{name} prepared")
    at_update(2, lambda _: signal.raise_signal(signal.SIGINT))
    command(*line, status=130)
    command(*line)
    assert contents(root) == contents(unbroken[0])


def test_a_phase_that_never_fits_in_memory_stops_the_run_which_can_go_on(
    train, tmp_path, command, monkeypatch
):
    tried = []

    def begin(self, update, data):
        if update == 2:  # the discriminator's first
            tried.append(update)
            assert len(tried) < 100
            raise torch.OutOfMemoryError("CUDA out of memory")
        return AdversarialObjective.begin(self, update, data)

    with monkeypatch.context() as patch:
        patch.setattr(ActingObjective, "begin", begin)
        message = command(*train(tmp_path), status=2).err
    assert "ran out of memory on 20 batches in a row, after 2 updates, in discriminator warm-up" in message
    assert "training from update 2 of 6" in command(*train(tmp_path)).err


def test_half_a_first_save_is_cleared_before_infill_can_start_from_it(
    prepared_three, tiny_encoder, tmp_path, command
):
    line = ["train", prepared_three, "--method", "infill", "--encoder", tiny_encoder, "--updates", 1]
    line += ["--out", tmp_path / "model", "--keep-work"]
    command(*line)
    whole, work = contents(tmp_path / "model"), tmp_path / "model.work"
    shutil.rmtree(tmp_path / "model")
    (work / "checkpoints/checkpoint_last.pt").unlink()
    notes = json.loads((work / "run.json").read_text())
    del notes["trained"]
    (work / "run.json").write_text(json.dumps(notes))
    assert "training from update 0 of 1" in command(*line).err
    assert contents(tmp_path / "model") == whole


def spoil_gradient(objective):
    next(objective.network.parameters()).register_hook(lambda gradient: gradient * math.nan)


def spoil_generator(objective):
    next(objective.network.parameters()).data.fill_(math.nan)


def spoil_discriminator(objective):
    next(objective.criterion.parameters()).data.fill_(math.inf)


@pytest.mark.parametrize(
    ("spoil", "update", "cause"),
    [
        (spoil_generator, 1, "the loss turned NaN"),
        (spoil_gradient, 1, "gradients are Nan"),
        (spoil_generator, 4, "the validation loss turned NaN"),
        (spoil_discriminator, 6, "a weight turned NaN"),
    ],
)
def test_nan_is_named_and_never_saved(train, tmp_path, command, at_update, spoil, update, cause):
    at_update(update, spoil)
    message = command(*train(tmp_path), status=2).err
    assert f"training diverged: {cause}" in message and ("from update 4" in message) == (update > 4)
    saved = [torch.load(path) for path in tmp_path.rglob("*.pt")]
    assert bool(saved) == (update > 4) and not (tmp_path / "model").exists()
    assert all(t.isfinite().all() for state in saved for t in (state["model"] | state["criterion"]).values())
