"""What a result says of itself, and what is left alone."""

import math

import pytest
from support import ROOT, STORED

from mask_transformer_plugin import InputError, StyleTransfer
from mask_transformer_plugin.files.input_file import read_lines

BAD, WORSE, GOOD = (
    "The soup was awful.",
    "The staff was rude and the room was dirty.",
    "The bread was delicious.",
)
FACT, CHINESE = "The meeting is on Tuesday in room four.", "这家店的菜太难吃了，再也不来了。"


@pytest.fixture(scope="module")
def yelp_model():
    return StyleTransfer.load("yelp", device="cpu")


@pytest.mark.parametrize(
    ("text", "status", "flagged"),
    [
        (BAD, "rewritten", False),
        (GOOD, "already", False),
        (FACT, "no_style", False),
        ("", "no_style", False),
        ("12:30", "no_style", False),
        (CHINESE, "unsupported", True),
        ("Das Essen war leider kalt und die Bedienung unfreundlich.", "unsupported", True),
        ("👎👎", "unsupported", True),
    ],
)
def test_each_status(yelp_model, text, status, flagged):
    (result,) = yelp_model.transfer([text], "pos")
    assert (result.status, result.flagged, result.text != text) == (status, flagged, status == "rewritten")
    assert (result.quality > 0.5) == (status in ("rewritten", "already"))


@pytest.mark.parametrize("target", ["neg", "pos"])
def test_nine_in_ten_sentences_without_sentiment_come_back_unchanged(yelp_model, target):
    texts = read_lines(ROOT / "data" / "held-out" / "no-style" / "valid.txt")
    assert sum(not each.edits for each in yelp_model.transfer(texts, target)) >= 0.9 * len(texts)


def test_a_rewrite_is_attempted_if_the_user_names_the_style(yelp_model):
    assert yelp_model.transfer([FACT], "pos", source_style="neg")[0].status in ("rewritten", "failed")


@pytest.mark.parametrize("source_style", [None, "neg"])
def test_a_text_s_quality_is_the_product_over_its_sentences_with_style(yelp_model, source_style):
    texts = [BAD, WORSE, f"{BAD} {FACT} {WORSE}"]
    first, second, whole = yelp_model.transfer(texts, "pos", source_style=source_style)
    assert whole.text == f"{first.text} {FACT} {second.text}"
    assert whole.quality == pytest.approx(first.quality * second.quality, abs=1e-3)


def test_min_quality_returns_the_source_where_no_rewrite_reaches_it(yelp_model):
    best = yelp_model.transfer([WORSE], "pos")[0]
    kept, refused = (
        yelp_model.transfer([WORSE], "pos", min_quality=best.quality + step, nbest=3)[0]
        for step in (-0.001, 0.001)
    )
    assert kept.text == best.text and all(each.quality >= best.quality - 0.002 for each in kept.alternatives)
    assert (refused.text, refused.edits, refused.status, refused.flagged) == (WORSE, [], "failed", True)


def test_min_quality_never_leaves_a_text_half_rewritten(yelp_model):
    qualities = [each.quality for each in yelp_model.transfer([BAD, WORSE], "pos")]
    for least in (sum(qualities) / 2, (min(qualities) + math.prod(qualities)) / 2):
        (result,) = yelp_model.transfer([f"{BAD} {WORSE}"], "pos", min_quality=least)
        assert (result.edits, result.status) == ([], "failed")


@pytest.mark.parametrize("least", [-0.1, 1.1, math.nan])
def test_min_quality_is_a_chance(yelp_model, least):
    with pytest.raises(InputError, match="min_quality must be from 0 to 1"):
        yelp_model.transfer([], "pos", min_quality=least)


@pytest.mark.parametrize("decoding", ["plain", "guided"])
@pytest.mark.parametrize("folder", ["v1/model", "v2-editor/model"])
def test_stored_models_give_a_quality(folder, decoding):
    model = StyleTransfer.load(STORED / folder, device="cpu")
    (result,) = model.transfer([BAD], "positive", source_style="negative", decoding=decoding)
    assert result.status == "rewritten" and 0 < result.quality < 1


def test_a_table_gets_each_row_s_quality_and_status(yelp_model, tmp_path, command):
    (tmp_path / "in.csv").write_text(f"text\n{BAD}\n{FACT}\n")
    (result,) = yelp_model.transfer([BAD], "pos")
    assert command("transfer", "--model", "yelp", "--to", "pos", tmp_path / "in.csv").out.splitlines() == [
        "text,text_pos,text_pos_quality,text_pos_status",
        f"{BAD},{result.text},{round(result.quality, 3)},rewritten",
        f"{FACT},{FACT},0.0,no_style",
    ]


def test_the_source_style_is_that_of_the_sentences_that_have_to_change(yelp_model):
    texts = [BAD, GOOD, f"{GOOD} {GOOD} {BAD}", "12:30"]
    results = yelp_model.transfer(texts, "pos", nbest=2)
    assert [result.source_style for result in results] == ["neg", "pos", "neg", None]
    assert [other.source_style for other in results[0].alternatives] == ["neg"]
    assert yelp_model.transfer([GOOD], "pos", source_style="neg")[0].source_style == "neg"
    assert yelp_model.transfer([BAD], "pos", min_quality=1)[0].source_style == "neg"


def test_mask_says_which_style_a_text_has_and_is_unsure_of_a_mixed_one(yelp_model):
    bad, good, mixed, empty = yelp_model.mask([BAD, GOOD, f"{GOOD} {BAD}", ""])
    assert (bad.source_style, good.source_style, empty.source_style) == ("neg", "pos", None)
    assert min(bad.confidence, good.confidence) > 0.9 and mixed.confidence < 0.1
