"""The ready models: their sizes, and what they do."""

import shutil
from functools import partial
from importlib.resources import files

import pytest
from support import ready_editor

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.shipped import READY_MODELS

FOLDER = files("mask_transformer_plugin") / "shipped" / "yelp"


def test_it_is_at_most_20_mb():
    assert sum(len(path.read_bytes()) for path in FOLDER.iterdir()) <= 20_000_000


def test_a_model_of_one_s_own_wins_over_it_and_a_corpus_does_not(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "yelp").mkdir()
    assert StyleTransfer.load("yelp").styles == ["neg", "pos"]
    shutil.copytree(request.config.rootpath / "tests/stored/v1/model", "yelp", dirs_exist_ok=True)
    assert StyleTransfer.load("yelp").styles == ["negative", "positive"]


def test_yelps_quick_rewrites_give_way_where_the_search_does_better():
    transfer = partial(StyleTransfer.load("yelp").transfer, to="pos", source_style="neg")
    assert transfer(["The soup was delicious."])[0].status == "already"
    texts = ["The soup was cold and the waiter was rude. I was very disappointed with the steak."]
    assert transfer(texts, nbest=4)[0].text == transfer(texts)[0].text
    (searched,) = transfer(texts, beam=5)
    assert transfer(texts, min_quality=searched.quality - 0.01)[0].text == searched.text


def test_together_they_leave_the_wheel_under_60_mb():
    assert list(READY_MODELS) == ["polite", "sentiment", "yelp"]
    assert sum(path.stat().st_size for each in READY_MODELS.values() for path in each.iterdir()) <= 58_000_000


def test_sentiment_flips_the_opinions_and_keeps_the_facts():
    text = "We arrived on Tuesday. The room was dirty and the staff were rude."
    (result,) = ready_editor("sentiment").transfer([text], "pos")
    assert result.text.startswith("We arrived on Tuesday. The room was ") and result.quality > 0.5
    assert "dirty" not in result.text and "rude" not in result.text


def test_polite_keeps_the_complaint_and_leaves_a_harmless_message():
    texts = ["You forgot the attachment, you idiot.", "The meeting has moved to room 4."]
    rude, harmless = ready_editor("polite").transfer(texts, "polite")
    assert "attachment" in rude.text and "idiot" not in rude.text
    assert harmless.text == texts[1] and not harmless.flagged


def test_an_editor_flags_another_language():
    results = ready_editor("sentiment").transfer(["房间又脏又吵。", "Обслуживание ужасное."], "pos")
    assert [(each.status, each.flagged, each.edits) for each in results] == [("unsupported", True, [])] * 2


def test_in_int8_a_rewrite_does_not_depend_on_its_batch():
    texts = ["Awful.", "The battery died after a week and support never answered.", "Dull plot, bad acting."]
    model = ready_editor("sentiment")
    alone = [model.transfer([text], "pos")[0] for text in texts]
    for one, other in zip(alone, model.transfer(texts, "pos"), strict=True):
        assert one.edits and (one.text, one.quality) == (other.text, pytest.approx(other.quality, abs=0.03))
