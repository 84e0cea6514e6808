"""Made-up corpora, and a way to run the command in this process."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from mask_transformer_plugin.cli.main import main

THINGS = ["kettle", "ladder", "pillow", "bucket", "candle", "mirror"]
ADJECTIVES = {"neg": ["flimsy", "dismal"], "pos": ["sturdy", "superb"], "odd": ["purple", "haunted"]}


@pytest.fixture(scope="session")
def judge_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("judges")


@pytest.fixture(autouse=True)
def private_cache(judge_cache, monkeypatch):
    monkeypatch.setenv("MASK_TRANSFORMER_CACHE", str(judge_cache))


@pytest.fixture
def real_corpora():
    if not os.environ.get("MASK_TRANSFORMER_CORPORA"):
        pytest.skip("MASK_TRANSFORMER_CORPORA is not set")
    return Path(os.environ["MASK_TRANSFORMER_CORPORA"])


@pytest.fixture
def write_files(tmp_path):
    def write(folder, files):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, lines in files.items():
            (tmp_path / folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return tmp_path / folder

    return write


@pytest.fixture
def toy_lines():
    """Four sentences of a style: `the kettle is very flimsy .`, and so on."""
    return lambda style: [f"the {thing} is very {ADJECTIVES[style][0]} ." for thing in THINGS[:4]]


@pytest.fixture
def make_toy_corpus(write_files, toy_lines):
    def make(styles):
        files = {}
        for style in styles:
            train = [f"the {thing} is very {word} ." for thing in THINGS for word in ADJECTIVES[style]]
            files |= {f"train.{style}.txt": 20 * train, f"test.{style}.txt": toy_lines(style)}
        return write_files("corpus", files)

    return make


@pytest.fixture
def toy_corpus(make_toy_corpus):
    return make_toy_corpus(["neg", "pos"])


@pytest.fixture
def flipped(write_files, toy_lines):
    """Outputs that are right in every line."""
    return write_files("flipped", {"test.neg.txt": toy_lines("pos"), "test.pos.txt": toy_lines("neg")})


@pytest.fixture
def command(capfd):
    def run(*arguments, status=0, joint=False):
        if arguments[0] == "evaluate" and not joint:  # its judges are slow, and have tests of their own
            arguments = (*arguments, "--no-joint")
        returned = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert returned == status, err
        records = [json.loads(line) for line in out.splitlines()] if "--json" in arguments else None
        return SimpleNamespace(out=out, err=err, records=records)

    return run
