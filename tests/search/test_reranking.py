"""The estimate of acceptance, and its features."""

import math

import pytest
from support import STORED

from mask_transformer_plugin.inference.model_folder import load_model
from mask_transformer_plugin.inference.pipeline import read_sentences
from mask_transformer_plugin.search.candidates import Candidate
from mask_transformer_plugin.search.options import SearchOptions
from mask_transformer_plugin.search.reranking import (
    AcceptanceEstimator,
    corpus_features,
    log_acceptance,
    squashed,
)


def test_acceptance_is_the_product_of_three_logistic_regressions():
    weights = {"style": {"bias": math.log(3)}, "meaning": {"a": 2.0}, "fluency": {"bias": 1.0, "b": -0.5}}
    features = {"a": math.log(2), "b": 2.0}  # the three chances are 3/4, 4/5 and 1/2
    assert math.exp(log_acceptance(features, weights)) == pytest.approx(0.3)
    assert log_acceptance(features | {"a": -1000}, weights) == pytest.approx(-2000 + math.log(3 / 8))


@pytest.mark.parametrize(
    ("strength", "order"),
    [(0.5, ["safe", "bold"]), (0.55, ["safe", "bold"]), (0.56, ["bold", "safe"]), (0.75, ["bold", "safe"])],
)
def test_strength_weighs_style_in_the_order_but_not_in_the_quality(monkeypatch, strength, order):
    weights = {"style": {"a": 1.0}, "meaning": {"b": 1.0}, "fluency": {"bias": 0.0}}
    monkeypatch.setattr("mask_transformer_plugin.search.reranking.fitted_weights", lambda kind: weights)
    # The chances of style and of meaning are 3/4 and 1/2, against 1/2 and 4/5.
    # They tie at a strength of 0.553.
    features = [{"a": math.log(3), "b": 0}, {"a": 0, "b": math.log(4)}]
    candidates = [Candidate("bold", ()), Candidate("safe", ())]
    estimator = AcceptanceEstimator(lambda cases: features, "masked")
    (ranked,) = estimator([None], [candidates], SearchOptions(strength=strength))
    assert [each.text for each in ranked] == order
    assert {each.text: each.quality for each in ranked} == pytest.approx({"bold": 3 / 16, "safe": 1 / 5})


def test_squashing_is_a_signed_logarithm():
    assert list(map(squashed, [0, math.e - 1, 1 - math.e**2])) == pytest.approx([0, 1, -2])


def test_features_count_what_a_candidate_lost_added_and_repeated():
    analyser = load_model(STORED / "v2" / "model").rewriter.analyser
    ((request,),) = read_sentences(analyser, ["the soup was cold ."], 0, longest=None, scored=True)
    texts = ["the soup was cold .", "the soup was very good .", "the soup soup ."]
    cases = [(request._replace(target=1), Candidate(text, tuple(text.split()))) for text in texts]
    same, changed, repeated = corpus_features(cases, analyser.scorers)
    counts = [
        [math.expm1(each[name]) for name in ("words_lost", "words_added")]
        for each in (same, changed, repeated)
    ]
    assert counts == [[0, 0], pytest.approx([1, 2]), pytest.approx([2, 0])]
    assert same["overlap"] > changed["overlap"] and repeated["repetitions"] > changed["repetitions"] == 0
    assert corpus_features(cases[1:2], analyser.scorers) == [pytest.approx(changed, abs=1e-4)]
