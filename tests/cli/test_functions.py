"""`train` and `evaluate` from Python."""

import json
import logging
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from crashes import contents
from support import ENVIRONMENT, ROOT, TINY_RUN

import mask_transformer_plugin as package
from mask_transformer_plugin import InputError, evaluate, train
from mask_transformer_plugin.cli import evaluate as evaluate_command
from mask_transformer_plugin.cli import train as train_command
from mask_transformer_plugin.cli.main import build_parser, main
from mask_transformer_plugin.corpus.synthetic import write_synthetic_corpus
from mask_transformer_plugin.methods.registry import METHODS

SMALL = {"updates": 2, "classifier_dim": 8, "classifier_epochs": 1, "ranker_dim": 8, "ranker_epochs": 1}


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A corpus that is small enough for a warning, and a tiny network for it."""
    tiny = {flag[2:]: value for flag, value in zip(TINY_RUN[::2], TINY_RUN[1::2], strict=True)}
    monkeypatch.setitem(
        METHODS, "transformer", replace(METHODS["transformer"], fairseq_options=lambda *_: tiny)
    )
    monkeypatch.setenv("MASK_TRANSFORMER_CACHE", str(tmp_path / "cache"))
    write_synthetic_corpus(tmp_path / "corpus", train=60, valid=4, test=4)
    return {style: tmp_path / f"corpus/train.{style}.txt" for style in ("negative", "positive")}


def logging_state():
    loggers = map(logging.getLogger, (None, package.__name__, "fairseq", "fairseq_cli"))
    return [(each.level, each.propagate, list(each.handlers)) for each in loggers]


def test_train_makes_the_commands_model_and_shows_progress_only_on_request(
    files, tmp_path, command, capsys, monkeypatch
):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items()]
    command(
        "train", *(f"{style}={path}" for style, path in files.items()), "--out", tmp_path / "shell", *flags
    )
    monkeypatch.setattr(logging.root, "handlers", [])  # as in a program that has not set up logging
    monkeypatch.setattr(logging.root, "level", logging.WARNING)
    before = logging_state()

    model = train(files, out=tmp_path / "quiet", keep_work=True, **SMALL)
    out, err = capsys.readouterr()
    assert model.styles == ["negative", "positive"]
    assert contents(tmp_path / "quiet") == contents(tmp_path / "shell")
    assert (
        not out and "there are only" in err and all(line.startswith("warning: ") for line in err.splitlines())
    )
    assert "| fairseq_cli.train | done training" in (tmp_path / "quiet.work/train.log").read_text()

    train(files, out=tmp_path / "shown", progress=True, **SMALL)
    out, err = capsys.readouterr()
    assert not out and "masking train" in err and err.count("training from update 0 of 2") == 1
    assert logging_state() == before


def test_a_programs_own_logging_gets_the_messages_but_not_fairseqs(files, tmp_path, caplog, capsys):
    caplog.set_level(logging.INFO)
    train(files, out=tmp_path / "model", **SMALL)
    assert "there are only" in caplog.text and "done training" not in caplog.text
    assert "there are only" not in capsys.readouterr().err


def test_evaluate_returns_the_commands_records(files, tmp_path, command, capsys):
    corpus, copies = tmp_path / "corpus", tmp_path / "copies"
    command("baseline", "copy", "--data", corpus, "--out", copies)
    line = ["evaluate", f"a={copies}", f"b={copies}", "--data", corpus, "--no-joint", "--from", "negative"]
    printed = command(*line, "--resamples", 20, "--json").out
    records = evaluate(
        {"a": copies, "b": copies}, data=corpus, joint=False, source_style="negative", resamples=20
    )
    assert records == list(map(json.loads, printed.splitlines())) and not capsys.readouterr().out
    assert [(each["system"], each["sentences"], each["self_bleu"]) for each in records] == [
        (name, 4, 100) for name in "ab"
    ]


class Parsed(Exception):
    pass


@pytest.mark.parametrize(
    ("call", "line"),
    [
        (lambda: train("-a.csv", out="-m", minutes=0.5, seed=None), "train --out=-m --minutes 0.5 -- -a.csv"),
        (lambda: train("a", out="~/m", overwrite=False), f"train a --out {Path.home()}/m"),
        (
            lambda: train(
                Path("a"), out="m", style={"neg": [1, 2], "pos": "4-5"}, overwrite=True, header=False
            ),
            "train a --out m --style neg=1,2 --style pos=4-5 --overwrite --no-header",
        ),
        (
            lambda: train(out="m", method="editor", pairs=["a", Path("b")]),
            "train --out m --method editor --pairs a --pairs b",
        ),
        (
            lambda: evaluate(["a", "b"], data={"x": "c", "y": "d"}, to=["x", "y"], joint=True),
            "evaluate a b --data x=c --data y=d --to x --to y --json",
        ),
    ],
)
def test_keywords_mean_what_the_flags_do(monkeypatch, call, line):
    def run(args, **_):
        raise Parsed(vars(args))

    for module in (train_command, evaluate_command):
        monkeypatch.setattr(module, "run", run)
    with pytest.raises(Parsed) as raised:
        call()
    assert raised.value.args[0] | {"run": run} == vars(build_parser().parse_args(line.split()))


class Frame:
    to_csv = None


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: train("a", out="m", minute=1), TypeError, "no option 'minute'; did you mean 'minutes'"),
        (lambda: train("a", out="m", minutes=-1), InputError, "--minutes: must be at least"),
        (lambda: train("a", out="m", minutes=1, updates=1), InputError, "not allowed with"),
        (lambda: train("a", out="m", seed=[1, 2]), InputError, "seed takes one value; got 2"),
        (lambda: train("a", out="m", seed=[]), InputError, "seed is empty"),
        (lambda: train("a", out="m", overwrite="no"), TypeError, "overwrite must be True or False"),
        (lambda: train("a", out="m", sheet=True), TypeError, "not a bool"),
        (lambda: train(Frame(), out="m"), TypeError, "not a Frame; save it as a file"),
        (lambda: train("missing", out="m"), InputError, "missing does not exist"),
        (lambda: evaluate("a", data=["b", "c"]), InputError, "data takes one value"),
        (lambda: evaluate("a", data="b", latex=True), TypeError, "no option 'latex'"),
    ],
)
def test_a_bad_argument_is_named(tmp_path, monkeypatch, call, error, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        call()
    assert list(tmp_path.iterdir()) == []


def test_importing_them_loads_no_torch():
    program = "import sys; from mask_transformer_plugin import evaluate, train; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], env=ENVIRONMENT, text=True).split()
    assert "mask_transformer_plugin.cli.functions" in loaded and not {"torch", "fairseq"} & set(loaded)


def test_the_version_is_the_same_everywhere(capsys):
    with pytest.raises(SystemExit) as raised:
        main(["--version"])
    (cited,) = re.findall(r"(?m)^version: (.*)", (ROOT / "CITATION.cff").read_text())
    assert (raised.value.code, capsys.readouterr().out) == (0, f"mask-transformer {cited}\n")
    assert package.__version__ == cited
