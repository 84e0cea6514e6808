import pytest
from pytest import approx

from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.tasks.validation import (
    TransferValidator,
    content_overlap,
    diagnose,
    transfer_score,
    words_kept,
)


def test_content_is_the_f1_of_words_and_pairs():
    source, output = ["a", "b", "c", "d"], ["a", "b", "x"]
    assert content_overlap(source, output) == approx(2 * 3 / (7 + 5))  # a, b and the pair (a, b)
    assert words_kept(source, output) == 0.5
    assert (content_overlap(source, source), content_overlap(source, [])) == (1, 0)


def test_the_score_is_a_geometric_mean():
    assert transfer_score(80, 10, 10) == approx(20)


@pytest.fixture(scope="module")
def validation(prepared):
    folder = PreparedFolder(prepared)
    train = folder.split("train")
    negative, positive = ([train.tokens(first + i)[:-1] for i in range(50)] for first in (0, train.counts[0]))
    return TransferValidator(folder.preprocessor), negative, positive


def test_copies_retrieval_and_nonsense_each_fail_their_own_part(validation):
    validator, negative, positive = validation
    copies, others, nonsense = (
        validator.score(negative, outputs, [1] * 50)
        for outputs in (negative, positive, [r[::-1] for r in negative])
    )
    assert copies["style"] < 5 and copies["content"] == copies["fluency"] == copies["copied"] == 50
    assert others["style"] > 45 and others["content"] < 15 and others["fluency"] > 40
    assert nonsense["fluency"] < 5
    assert validator.score(negative, [[]] * 50, [1] * 50)["fluency"] == 0


def test_one_output_for_everything_is_reported_as_a_collapse(validation, caplog):
    validator, negative, positive = validation
    stats = dict.fromkeys(["num_updates", "transfer_score", "style", "content", "fluency"], 60) | {
        "copied": 0
    }
    validator.report(stats, warn=False)
    for outputs, collapsed in ((positive, False), (positive[:1] * 50, True)):
        validator.score(negative, outputs, [1] * 50)
        validator.report(stats, warn=True)
        assert ("collapsed" in caplog.text) == collapsed


def test_a_model_that_copies_or_loses_the_content_is_named():
    assert "mostly copies: 80%" in diagnose(copied=80, content=95, variety=1)
    assert "collapsed" in diagnose(copied=0, content=10, variety=1)
    assert diagnose(copied=10, content=70, variety=0.9) is None
