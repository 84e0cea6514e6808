"""Helpers for running the commands and building tiny networks."""

import io
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import pytest
from fairseq import checkpoint_utils, options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.tasks import setup_task
from fairseq.trainer import Trainer
from forks import started

import mask_transformer_plugin.tasks.masked_style_transfer  # noqa: F401 (registers the task)
from mask_transformer_plugin import InputError, StyleTransfer
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.editing.edits import apply_edits, output_edits

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests" / "stored"
BIN = Path(sys.executable).parent
TASK = ["--task", "masked_style_transfer"]
PLUGIN = ["--user-dir", "mask_transformer_plugin", *TASK]
TINY = "--arch mask_transformer_small --embed-dim 16 --ffn-dim 32 --encoder-layers 1 --decoder-layers 1"
TINY_RUN = f"{TINY} --batch-size 8 --valid-transfers 8".split()
SHORT_ROUNDS = (
    "--criterion style_discriminator --reconstruction-updates 2 --discriminator-warmup-updates 1 "
    "--discriminator-steps 2 --generator-steps 1"
).split()
# Exact values must not depend on whether the CPU has bf16, here or in a subprocess.
os.environ["MASK_TRANSFORMER_CPU_PRECISION"] = "fp32"
# Tiny networks gain nothing from threads, and lose much on a busy machine.
ENVIRONMENT = {**os.environ, "OMP_NUM_THREADS": "1"}


def tiny_infill(encoder):
    return ["--arch", "mask_infill", "--encoder", encoder, "--batch-size", 8, "--valid-transfers", 8]


def run(program, *arguments, cwd, stdin="", status=0):
    """Run an installed command in a process of its own, and check its exit status."""
    with tempfile.TemporaryDirectory() as folder:
        given, *printed = streams = [Path(folder, name) for name in ("in", "out", "err")]
        given.write_text(stdin, encoding="utf-8")
        with started(program, arguments, cwd=cwd, environment=ENVIRONMENT, streams=streams) as process:
            process.join(400)
        texts = [path.read_text(encoding="utf-8") for path in printed]
    done = subprocess.CompletedProcess([program, *arguments], process.exitcode, *texts)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-4000:]
    return done


def stock(command, *arguments, stdin="", prepared=STORED / "v1" / "prepared"):
    """Run a module of fairseq_cli in this process, and return what it printed."""
    vars(checkpoint_utils.save_checkpoint).pop("best", None)  # an earlier run's
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", list(map(str, ["fairseq", prepared, *TASK, *arguments])))
        patch.setattr(sys, "stdin", io.StringIO(stdin))
        patch.setattr(sys, "stdout", printed := io.StringIO())
        command.cli_main()
    return printed.getvalue()


def kill_once_there_is(path, program, *arguments, cwd):
    with started(program, arguments, cwd=cwd, environment=ENVIRONMENT) as process:
        while process.is_alive() and not path.exists():
            time.sleep(0.005)


def tagged(output, tag):
    """The text of fairseq's lines of one kind, such as D-, as (id, text) in order of id."""
    rows = [line.split("\t") for line in output.split("\n") if line.startswith(f"{tag}-")]
    return sorted(((int(row[0][2:]), row[-1]) for row in rows), key=lambda row: row[0])


def spliced(output, sources, prepared):
    """fairseq's D- lines laid into their sources as the API does, which repairs a/an and keeps endings."""
    form = PreparedFolder(prepared).preprocessor.form
    return [
        apply_edits(source, output_edits(source, form.words(source), text, form))
        for source, (_, text) in zip(sources, tagged(output, "D"), strict=True)
    ]


def logged(output, tag):
    """The records of one kind in a log written with --log-format json."""
    return [
        json.loads(line.split(f"| {tag} | ")[1]) for line in output.split("\n") if f"| {tag} | {{" in line
    ]


def parse_training(prepared, *arguments):
    line = [prepared, *TASK, "--save-dir", Path(prepared).with_name("no-checkpoints"), "--cpu", *arguments]
    return options.parse_args_and_arch(options.get_training_parser(), list(map(str, line)))


def build_trainer(prepared, *arguments, model=TINY_RUN):
    """fairseq's trainer in this process, and an iterator over its batches."""
    cfg = convert_namespace_to_omegaconf(parse_training(prepared, *model, *arguments))
    task = setup_task(cfg.task)
    trainer = Trainer(cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion))
    return trainer, iter(trainer.get_train_iterator(epoch=1).next_epoch_itr())


def snapshot(module):
    return {name: tensor.clone() for name, tensor in module.state_dict().items()}


def same_weights(first, second):
    return first.keys() == second.keys() and all(first[name].equal(second[name]) for name in first)


@cache
def ready_editor(name):
    """The test is skipped if its backbone cannot be downloaded."""
    try:
        return StyleTransfer.load(name, device="cpu")
    except InputError as error:
        if "cannot download" not in str(error):
            raise
        pytest.skip(str(error))
