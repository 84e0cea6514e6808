import pytest
import torch
from pytest import approx
from support import build_trainer

from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.search.candidates import Candidate, Request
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


def candidate(keys):
    return Candidate(" ".join(keys), keys)


@pytest.fixture(scope="module")
def validation(prepared):
    folder = PreparedFolder(prepared)
    train = folder.split("train")
    negative, positive = (
        [Request.from_stored(train[first + i], 1, folder.preprocessor.subwords) for i in range(50)]
        for first in (0, train.counts[0])
    )
    return TransferValidator(folder.preprocessor), negative, positive


def test_copies_retrieval_and_nonsense_each_fail_their_own_part(validation):
    validator, negative, positive = validation
    copies, others, nonsense = (
        validator.score(negative, outputs)
        for outputs in (negative, positive, [candidate(each.keys[::-1]) for each in negative])
    )
    assert copies["style"] < 5 and copies["content"] == copies["fluency"] == copies["copied"] == 50
    assert others["style"] > 45 and others["content"] < 15 and others["fluency"] > 40
    assert nonsense["fluency"] < 5
    assert validator.score(negative, [candidate(())] * 50)["fluency"] == 0


def test_one_output_for_everything_is_reported_as_a_collapse(validation, caplog):
    validator, negative, positive = validation
    stats = dict.fromkeys(["num_updates", "transfer_score", "style", "content", "fluency"], 60) | {
        "copied": 0
    }
    validator.summarise(stats, warn=False)
    for outputs, collapsed in ((positive, False), (positive[:1] * 50, True)):
        validator.score(negative, outputs)
        validator.summarise(stats, warn=True)
        assert ("collapsed" in caplog.text) == collapsed


def test_a_model_that_copies_or_loses_the_content_is_named():
    assert "mostly copies: 80%" in diagnose(copied=80, content=95, distinct=1)
    assert "collapsed" in diagnose(copied=0, content=10, distinct=1)
    assert diagnose(copied=10, content=70, distinct=0.9) is None


def test_a_network_that_writes_only_spaces_scores_nothing(prepared, monkeypatch):
    trainer, _ = build_trainer(prepared)
    embedding, pieces = trainer.model.decoder.embedding, trainer.task.preprocessor.subwords.pieces
    logits, bias = embedding.logits, 50 * torch.tensor([piece == "▁" for piece in pieces])
    monkeypatch.setattr(embedding, "logits", lambda states: logits(states) + bias)
    trainer.task.load_dataset("valid")
    log = trainer.valid_step(trainer.get_valid_iterator("valid").first_batch)
    assert (log["content"], log["fluency"], log["copied"]) == (0, 0, 0)
