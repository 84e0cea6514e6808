"""The model in the package: its size and its contents."""

import shutil
from importlib.resources import files

from mask_transformer_plugin import StyleTransfer

FOLDER = files("mask_transformer_plugin") / "shipped" / "yelp"


def test_it_is_at_most_20_mb():
    assert sum(len(path.read_bytes()) for path in FOLDER.iterdir()) <= 20_000_000


def test_a_model_of_one_s_own_wins_over_it_and_a_corpus_does_not(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "yelp").mkdir()
    assert StyleTransfer.load("yelp").styles == ["neg", "pos"]
    shutil.copytree(request.config.rootpath / "tests/stored/v1/model", "yelp", dirs_exist_ok=True)
    assert StyleTransfer.load("yelp").styles == ["negative", "positive"]
