import math
import random
import sys

import numpy as np
import pytest

from mask_transformer_plugin.evaluation.kneser_ney import FALLBACK_DISCOUNTS, estimate, estimate_discounts
from mask_transformer_plugin.evaluation.ngram_model import NgramModel


@pytest.fixture
def sentences():
    generator = random.Random(0)
    return [generator.choices("abcdé字", [9, 5, 3, 2, 1, 1], k=generator.randrange(8)) for _ in range(200)]


def load_in_kenlm(model, sentences, path):
    path.write_text("\n".join(model.arpa_lines(sentences)) + "\n", encoding="utf-8")
    return pytest.importorskip("kenlm").Model(str(path))


def test_a_bigram_model_matches_a_worked_example():
    # Words before a, b and </s>: 1, 1 and 2 of 4. Discounts free half, shared among these and <unk>:
    # p(a) = p(b) = 0.5/4 + 1/8 = 1/4, p(</s>) = 1/4 + 1/8 = 3/8, p(<unk>) = 1/8. Each context frees half too.
    model, discounts = estimate([["a", "b"], ["a"]], 2)
    known = (1 / 2 + 1 / 8) * (1 / 4 + 1 / 8) * (1 / 2 + 3 / 16)
    unknown = (1 / 2 * 1 / 8) * (3 / 8)
    empty = 1 / 2 * 3 / 8
    assert discounts == [FALLBACK_DISCOUNTS] * 2
    expected = [math.log10(probability) for probability in (known, unknown, empty)]
    assert model.log_probabilities([["a", "b"], ["z"], []]) == pytest.approx(expected, abs=1e-6)


def test_discounts_follow_chen_and_goodman():
    counts = np.array([0] + [1] * 8 + [2] * 4 + [3] * 2 + [4] + [9])  # Y = 8 / 16
    assert estimate_discounts(counts) == pytest.approx((0.5, 1.25, 2.0))
    assert estimate_discounts(np.array([1, 2] + [3] * 50)) == FALLBACK_DISCOUNTS  # D2 would be negative


@pytest.mark.parametrize("context", ["", "a", "a a b", "a a a a a", "z b", "字 字 字"])
def test_the_next_word_probabilities_sum_to_one(sentences, tmp_path, context):
    whole = load_in_kenlm(estimate(sentences, 5)[0], sentences, tmp_path / "whole.arpa")
    words = [list(whole.full_scores(f"{context} {word}", eos=False))[-1][0] for word in "abcdé字z"]
    end = list(whole.full_scores(context))[-1][0]
    assert sum(10**score for score in [*words, end]) == pytest.approx(1, abs=1e-5)


def test_the_part_written_for_a_query_scores_like_the_whole_model(sentences, tmp_path):
    estimate(sentences, 5)[0].save(tmp_path / "model.npz")
    model = NgramModel.load(tmp_path / "model.npz")
    whole = load_in_kenlm(model, sentences, tmp_path / "whole.arpa")
    for query in ("aabaacab", "字字é", "azab", "z", ""):
        assert model.log_probabilities([list(query)]) == pytest.approx([whole.score(" ".join(query))])


def test_the_scores_are_the_same_without_kenlm(sentences, monkeypatch):
    model, queries = estimate(sentences, 5)[0], list(map(list, ("aabaacab", "字字é", "azab", "z", "")))
    wanted = model.log_probabilities(queries)
    monkeypatch.setitem(sys.modules, "kenlm", None)
    assert model.log_probabilities(queries) == pytest.approx(wanted, abs=1e-4)


def test_sentences_shorter_than_the_order_still_give_a_model():
    model, _ = estimate([["a"], ["b"]], 5)
    assert [len(level.keys) for level in model.levels] == [5, 4, 2, 0, 0]
    seen, unseen = model.log_probabilities([["a"], ["a", "b", "a", "b", "a"]])
    assert -math.inf < unseen < seen < 0
