"""The model in the package: its size, its contents and its scores."""

import re
import shutil
from importlib.resources import files

import pytest

from mask_transformer_plugin import StyleTransfer

FOLDER = files("mask_transformer_plugin") / "shipped" / "yelp"


def scores_on_the_card():
    card = (FOLDER / "README.md").read_text(encoding="utf-8")
    return [
        float(re.search(rf"{name}\s+of\s+(\d+\.\d)", card)[1]) for name in ("ACC", "self-BLEU", "ref-BLEU")
    ]


def test_it_is_at_most_20_mb():
    assert sum(len(path.read_bytes()) for path in FOLDER.iterdir()) <= 20_000_000


def test_a_model_of_one_s_own_wins_over_it_and_a_corpus_does_not(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "yelp").mkdir()
    assert StyleTransfer.load("yelp").styles == ["neg", "pos"]
    shutil.copytree(request.config.rootpath / "tests/stored/v1/model", "yelp", dirs_exist_ok=True)
    assert StyleTransfer.load("yelp").styles == ["negative", "positive"]


def test_its_card_gives_its_scores():
    """So that rewording the card fails at once, and not only where the corpus is."""
    assert all(0 < score < 100 for score in scores_on_the_card())


def test_it_has_the_scores_on_its_card(real_corpora, tmp_path, command):
    corpus = real_corpora / "yelp"
    for source, target in (("neg", "pos"), ("pos", "neg")):
        name, styles = f"test.{source}.txt", ["--from", source, "--to", target]
        command("transfer", "--model", "yelp", *styles, corpus / name, "--out", tmp_path / name)
    (record,) = command("evaluate", "--data", corpus, "--json", "--resamples", 0, tmp_path).records
    acc, self_bleu, ref_bleu = scores_on_the_card()
    assert record["acc"] == pytest.approx(acc, abs=1.0)  # fastText's judge differs between machines
    assert [record["self_bleu"], record["ref_bleu"]] == pytest.approx([self_bleu, ref_bleu], abs=0.2)
