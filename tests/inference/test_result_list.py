"""Results in a notebook and in pandas."""

import math
import pickle

import lxml.html
import numpy as np
import pandas as pd
import pytest

from mask_transformer_plugin import Edit, Result, Results, StyleTransfer
from mask_transformer_plugin.inference import api
from mask_transformer_plugin.inference.notebook import MOST_ROWS

BAD, GOOD = "The soup was awful.", "The bread was delicious."


@pytest.fixture(scope="module")
def yelp_model():
    return StyleTransfer.load("yelp", device="cpu")


@pytest.mark.parametrize("missing", [None, math.nan, np.float32("nan"), pd.NA], ids=repr)
def test_a_missing_value_passes_through(yelp_model, missing):
    first, second = results = yelp_model.transfer([missing, BAD], "pos")
    assert isinstance(results, list) and [second] == yelp_model.transfer([BAD], "pos")
    assert first.text is missing and (first.edits, first.quality, first.status) == ([], None, None)
    assert yelp_model.mask([missing])[0].masked is missing


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (pd.DataFrame({"text": [BAD]}), "one column, not a whole DataFrame"),
        ({"text": [BAD]}, "one column, not a whole dict"),
        ([None, 1.5], r"texts\[1\] must be a string; got float"),
    ],
)
def test_what_is_no_column_of_texts_is_refused(yelp_model, texts, message):
    with pytest.raises(TypeError, match=message):
        yelp_model.transfer(texts, "pos")


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_the_frame_has_the_index_of_the_texts(yelp_model, dtype):
    texts = pd.Series([BAD, None, GOOD], pd.Index([30, 10, 30], name="review"), dtype)
    frame = yelp_model.transfer(texts, "pos").to_frame()
    pd.testing.assert_index_equal(frame.index, texts.index)
    assert frame["text"].isna().tolist() == frame["quality"].isna().tolist() == [False, True, False]
    assert frame["status"].dropna().tolist() == ["rewritten", "already"]
    assert frame["edits"].iloc[0][0].old == "awful"


def test_each_result_keeps_its_label_when_the_list_is_changed(yelp_model):
    results = pickle.loads(pickle.dumps(yelp_model.transfer(pd.Series({"a": BAD, "b": GOOD}), "pos")))
    results.reverse()
    assert list(results.to_frame()["source"].items()) == [("b", GOOD), ("a", BAD)]
    results += yelp_model.mask([BAD])
    with pytest.raises(ValueError, match="one call"):
        results.to_frame()
    assert yelp_model.transfer([], "pos").to_frame().shape == (0, 10)


def test_a_notebook_shows_the_edits_and_users_text_stays_text():
    source, tag = "<b>$5</b> is <bad> & $6", "<img src=x>"
    result = Result(source, "", "", [Edit(13, 18, "<bad>", tag)], 0.9, False, [], 0.5, "rewritten", tag)
    alone = lxml.html.fromstring(result._repr_html_())
    assert alone.xpath("//del/text() | //ins/text()") == ["<bad>", tag]
    page = lxml.html.fromstring(Results([result], pd.Index([tag]))._repr_html_())
    cells = [cell.text_content() for cell in page.xpath("//td")]
    assert cells == [tag, f"<b>$5</b> is <bad>{tag} & $6", "0.50", "rewritten", tag, "0.90"]
    assert page.xpath("//b | //img") == []


def test_a_notebook_shows_only_the_first_of_many_results(yelp_model):
    page = lxml.html.fromstring(yelp_model.transfer([None] * (MOST_ROWS + 7), "pos")._repr_html_())
    assert len(page.xpath("//tbody/tr")) == MOST_ROWS and page.xpath("//p/text()") == ["and 7 more"]


def test_progress_is_shown_on_request_and_changes_no_output(yelp_model, capsys, monkeypatch):
    monkeypatch.setattr(api, "_TEXTS_PER_STEP", 2)
    texts = [BAD, GOOD, "The staff was rude."]
    quiet = yelp_model.transfer(texts, "pos", keep=["rude"])
    assert capsys.readouterr().err == ""
    shown = yelp_model.transfer(texts, "pos", keep=iter(["rude"]), progress=True)
    assert "3/3" in capsys.readouterr().err
    assert [each.text for each in shown] == [each.text for each in quiet]


def test_classify_gives_each_texts_style_and_how_sure_that_is(yelp_model):
    styles, confidences = zip(*yelp_model.classify([BAD, GOOD, "12:30", None]), strict=True)
    assert styles == ("neg", "pos", None, None)
    assert min(confidences[:2]) > 0.9 and confidences[2:] == (0, 0)
