"""`train` under kills, signals, a full disk and NaN. scripts/check_faults.py does the real kills."""

import logging
import math
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from crashes import contents, kill_points, room_for
from mask_transformer_plugin.tasks.updates import Updater
from support import SHORT_ROUNDS, TINY_RUN

from mask_transformer_plugin import StyleTransfer, interruption, training
from mask_transformer_plugin.cli.main import main
from mask_transformer_plugin.inference.model_folder import MODEL_FORMAT, load_model


@pytest.fixture(scope="module")
def train(prepared_three):
    """The command line for a folder, with a tiny model that has dropout, every phase and two saves."""
    tiny = [*TINY_RUN, *SHORT_ROUNDS, "--dropout=0.1", "--save-interval-updates=4"]
    parse = training._parse
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "_parse", lambda *given: parse(*given[:-1], [*given[-1], *tiny]))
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
def after_update(monkeypatch):
    """Call `act(updater)` once, as the update with this number ends."""

    def arrange(number, act):
        step, pending = Updater.step, [act]

        def acting(self, optimizer, update):
            step(self, optimizer, update)
            if update + 1 == number and pending:
                pending.pop()(self)

        monkeypatch.setattr(Updater, "step", acting)

    return arrange


def test_after_a_kill_the_same_command_gives_the_same_bytes_and_no_litter(train, unbroken, command):
    root, states = unbroken
    assert len(states) >= 7 and [path.name for path in root.iterdir()] == ["model"]
    for state in states:
        left = sorted(contents(state))
        command(*train(state))
        assert contents(state) == contents(root), left


def test_the_curve_is_the_whole_run_s_whichever_checkpoint_is_best(train, tmp_path, command, monkeypatch):
    scores = iter([9.0, 1.0])
    report = "mask_transformer_plugin.tasks.validation.TransferValidator.report"
    monkeypatch.setattr(report, lambda self, stats, warn: stats.update(transfer_score=next(scores)))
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
    train, unbroken, tmp_path, command, after_update
):
    for number, updates in [(signal.SIGINT, 1), (signal.SIGTERM, 5)]:
        after_update(updates, lambda _, number=number: signal.raise_signal(number))
        message = command(*train(tmp_path), status=128 + number).err
        assert "holds a usable model" in message and "the same command goes on" in message
        assert MODEL_FORMAT.read(tmp_path / "model")["updates"] == updates
    assert len(StyleTransfer.load(tmp_path / "model").transfer(["Bad."], "neutral", decoding="plain")) == 1
    assert "training from update 5 of 6" in command(*train(tmp_path)).err
    assert contents(tmp_path) == contents(unbroken[0])


def test_a_signal_spares_an_earlier_finished_model(train, unbroken, tmp_path, command, after_update):
    model = shutil.copytree(unbroken[0] / "model", tmp_path / "model")
    after_update(1, lambda _: signal.raise_signal(signal.SIGINT))
    assert "still holds the earlier" in command(*train(tmp_path), "--seed", 2, "--overwrite", status=130).err
    assert contents(model) == contents(unbroken[0] / "model")


def test_a_second_signal_stops_at_once_unless_it_is_an_echo(monkeypatch):
    with interruption.handling_signals(stop := interruption.StopRequest()):
        monkeypatch.setattr(interruption, "_ECHO", math.inf)
        for _ in range(2):
            signal.raise_signal(signal.SIGTERM)
        assert stop.signal_number == signal.SIGTERM
        monkeypatch.setattr(interruption, "_ECHO", 0)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_a_second_run_on_one_folder_is_refused(train, unbroken, tmp_path, command, after_update):
    rival = [*train(tmp_path), "--seed", "2", "--overwrite"]
    with ThreadPoolExecutor() as others:
        after_update(5, lambda _: others.submit(main, rival).result())
        assert "another run is writing" in command(*train(tmp_path)).err
    assert contents(tmp_path) == contents(unbroken[0])


def test_a_full_disk_is_named_and_the_run_goes_on_when_there_is_room(
    train, unbroken, tmp_path, command, monkeypatch
):
    monkeypatch.setattr(logging.root, "handlers", [])  # pytest captures their output in a file
    (tmp_path / "model.work").mkdir()
    with room_for(10**4):  # too little even for the log
        message = command(*train(tmp_path), status=2).err
    assert "the disk is full" in message and "Traceback" not in message
    command(*train(tmp_path))
    assert contents(tmp_path) == contents(unbroken[0])


def spoil_gradient(updater):
    next(updater._model.parameters()).register_hook(lambda gradient: gradient * math.nan)


def spoil_generator(updater):
    next(updater._model.parameters()).data.fill_(math.nan)


def spoil_discriminator(updater):
    next(updater._criterion.parameters()).data.fill_(math.inf)


@pytest.mark.parametrize(
    ("spoil", "update", "cause"),
    [
        (spoil_generator, 1, "the loss turned NaN"),
        (spoil_gradient, 1, "gradients are Nan"),
        (spoil_generator, 4, "the validation loss turned NaN"),
        (spoil_discriminator, 6, "a weight turned NaN"),
    ],
)
def test_nan_is_named_and_never_saved(train, tmp_path, command, after_update, spoil, update, cause):
    after_update(update, spoil)
    message = command(*train(tmp_path), status=2).err
    assert f"training diverged: {cause}" in message and ("from update 4" in message) == (update > 4)
    saved = [torch.load(path) for path in tmp_path.rglob("*.pt")]
    assert bool(saved) == (update > 4) and not (tmp_path / "model").exists()
    assert all(t.isfinite().all() for state in saved for t in (state["model"] | state["criterion"]).values())
