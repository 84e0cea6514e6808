import re
from argparse import Namespace
from statistics import fmean

import interface
import pytest
import torch
from pytest import approx
from support import SHORT_ROUNDS, TINY_RUN, build_trainer, parse_training

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.methods.options import RUN_BY_TRAIN, flag_of
from mask_transformer_plugin.search.candidates import Candidate, Request
from mask_transformer_plugin.tasks.validation import (
    Advice,
    TransferValidator,
    advice_for,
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
    advice = advice_for(parse_training(prepared, *TINY_RUN), fills_masks=True)
    return TransferValidator(folder.preprocessor, advice), negative, positive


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
    advice = Advice("Mask more", "Train more")
    assert re.search("mostly copies: 80%.*Mask more", diagnose(advice, copied=80, content=95, distinct=1))
    assert re.search(
        "keeps 10% of the content.*Train more", diagnose(advice, copied=0, content=10, distinct=1)
    )
    assert diagnose(advice, copied=10, content=70, distinct=0.9) is None


def flags_in(text):
    return set(re.findall(r"--[a-z-]+", text))


@pytest.mark.parametrize("rounds", [[], SHORT_ROUNDS])
def test_advice_under_fairseq_train_names_its_options(prepared, rounds):
    args = parse_training(prepared, *TINY_RUN, *rounds)
    advice = advice_for(args, fills_masks=True)
    assert all(map(flags_in, advice)) and flags_in(" ".join(advice)) <= set(map(flag_of, vars(args)))
    assert ("--generator-lr" in advice.if_losing_content) == bool(rounds)


@pytest.mark.parametrize("fills_masks", [True, False])
def test_advice_under_train_names_its_options(fills_masks):
    taken = flags_in(
        " ".join(fact for fact in interface.facts() if fact.startswith("mask-transformer train "))
    )
    advice = advice_for(Namespace(**{RUN_BY_TRAIN: True}), fills_masks=fills_masks)
    assert all(map(flags_in, advice)) and flags_in(" ".join(advice)) <= taken


def test_a_short_train_claims_no_collapse_and_its_default_outputs_keep_most_words(
    prepared, negative, tmp_path, command
):
    printed = command("train", prepared, "--updates", 2, "--out", tmp_path / "model").err
    assert "in plain decoding the model keeps" in printed and "--updates or --minutes" in printed
    assert "collapsed" not in printed and "--generator-lr" not in printed
    results = StyleTransfer.load(tmp_path / "model").transfer(negative[:5], "positive")
    assert fmean(words_kept(each.source.split(), each.text.split()) for each in results) > 0.5


def test_a_network_that_writes_only_spaces_scores_nothing(prepared, monkeypatch):
    trainer, _ = build_trainer(prepared)
    embedding, pieces = trainer.model.decoder.embedding, trainer.task.preprocessor.subwords.pieces
    logits, bias = embedding.logits, 50 * torch.tensor([piece == "▁" for piece in pieces])
    monkeypatch.setattr(embedding, "logits", lambda states: logits(states) + bias)
    trainer.task.load_dataset("valid")
    log = trainer.valid_step(trainer.get_valid_iterator("valid").first_batch)
    assert (log["content"], log["fluency"], log["copied"]) == (0, 0, 0)
