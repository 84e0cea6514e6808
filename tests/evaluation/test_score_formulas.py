import math
from itertools import chain, pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from nltk.tokenize import word_tokenize
from nltk.translate.bleu_score import sentence_bleu as nltk_bleu

from mask_transformer_plugin.evaluation import metrics
from mask_transformer_plugin.evaluation.bootstrap import Estimate, resampling_weights
from mask_transformer_plugin.evaluation.plot import pareto_front
from mask_transformer_plugin.evaluation.tokens import choose_tokenizer, nltk_tokens, word_tokens
from mask_transformer_plugin.text.sentences import sentence_spans

PIECES = ["a", "Do", "4", "_num_", "é", "x-y", "can", "not", "gonna", "wanna", "n't", "'s", "'d", "'ll", "'t"]
PIECES += [*",.!?:;$%&()'\"-", "...", "--", "is"]
letters = st.lists(st.sampled_from("ab"), max_size=12)


def score(tally, weights):
    return tally.formula(tally.sums(np.array([weights])))[0]


@settings(max_examples=500, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" "] * 6 + ["", "\t"])), max_size=6))
@example([("can", ""), ("not", " ")])
@example([("-", " "), ("a", " ")])  # a list's marker is in no sentence, and is a token all the same
def test_tokens_equal_nltks_whether_or_not_it_is_skipped(pieces):
    text = "".join(piece + gap for piece, gap in pieces).strip()
    cuts = [0, *chain(*sentence_spans(text)), len(text)]
    sentences = [text[start:end].lower() for start, end in pairwise(cuts)]
    assert nltk_tokens(text) == [
        token for each in sentences for token in word_tokenize(each, preserve_line=True)
    ]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("The soup was terrible. We left.", "the soup was terrible . we left ."),
        ("the soup was terrible. we left.", "the soup was terrible . we left ."),
        ("It was bad.We left.\nFor good.", "it was bad . we left . for good ."),
        ('He said "bad." We left.', "he said `` bad . '' we left ."),
        ("Dr. Lee paid $4.50 today. Awful.", "dr. lee paid $ 4.50 today . awful ."),
        ("Bad.<br />Go.", "bad . < br / > go ."),
        ("Суп плохой. Мы ушли.", "суп плохой . мы ушли ."),
    ],
)
def test_every_sentence_has_its_full_stop_split_off(text, tokens):
    assert nltk_tokens(text) == tokens.split()


@pytest.mark.parametrize("tokenize", [nltk_tokens, word_tokens])
def test_a_text_cannot_spell_the_judges_own_marks(tokenize):
    tokens = tokenize("a <s> b </s> c <unk> d")
    assert {"<s>", "</s>", "<unk>"}.isdisjoint(tokens)
    assert [token for token in tokens if token in "abcd"] == ["a", "b", "c", "d"]


def test_only_a_script_without_spaces_changes_the_tokenizer():
    assert choose_tokenizer({"a": ["这个水壶很结实。"], "b": ["这把梯子太差了。"]}) == "words"
    assert choose_tokenizer({"a": ["Чайник хороший!!!"], "b": ["No!?!?!?!?"]}) == "nltk"


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(deadline=None)
@given(letters, letters)
def test_sentence_bleu_equals_nltks(output, reference):
    assert metrics.sentence_bleu(output, reference) == pytest.approx(nltk_bleu([reference], output))


def test_sentence_bleu_matches_a_worked_example():
    expected = math.exp(1 - 6 / 5) * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25
    assert metrics.sentence_bleu(list("abcdx"), list("abcdef")) == pytest.approx(expected)
    assert metrics.sentence_bleu(list("abc"), list("abc")) == 0


def test_perplexity_pools_words_and_does_not_count_sentence_ends():
    assert score(metrics.perplexity([-3.0, -7.0], [1, 4]), [1, 1]) == pytest.approx(100)


def test_top10_counts_repeats_and_follows_the_resample():
    assert metrics.inserted_words(list("aab"), list("aaacc")) == list("acc")
    (tally,) = metrics.insertion_tallies([[list("abcdefghijkl"), list("aaaa")]])
    assert score(tally, [1, 1]) == pytest.approx(100 * 14 / 16)
    assert score(tally, [2, 0]) == pytest.approx(100 * 10 / 12)


def test_the_interval_of_a_share_is_close_to_the_binomial_one():
    tally = metrics.percentage([1] * 200 + [0] * 200)
    values = tally.formula(tally.sums(resampling_weights(400, 4000, np.random.default_rng(0))))
    assert values[0] == 50
    assert Estimate(values[0], values[1:]).interval() == pytest.approx((50 - 4.9, 50 + 4.9), abs=0.4)


def test_the_p_value_counts_resamples_that_stray_as_far_as_the_difference():
    difference = Estimate(12, np.array([9, 11, 12, 13, 14.0])) - Estimate(10, np.full(5, 10.0))
    assert difference.p_value() == pytest.approx((1 + 2) / (1 + 5))


def test_the_front_has_no_beaten_point():
    assert pareto_front([(1, 9), (2, 5), (3, 7), (3, 2), (0, 9), (5, 1)]) == [(1, 9), (3, 7), (5, 1)]
