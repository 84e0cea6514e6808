import math

import numpy as np
import pytest
import torch
from pytest import approx

from mask_transformer_plugin import InputError
from mask_transformer_plugin.masking.classifier import (
    AttentionClassifier,
    attention_weights,
    masker_loss,
    style_logits,
)
from mask_transformer_plugin.masking.dictionary import StyleDictionary
from mask_transformer_plugin.masking.masker import Masker, choose_masks, score_words
from mask_transformer_plugin.masking.settings import MaskerSettings, masker_settings


def lstm_by_hand(inputs, weights, suffix):
    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    w_in, w_state, b_in, b_state = (
        weights[f"{name}_l0{suffix}"].numpy() for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    state = cell = np.zeros(w_state.shape[1])
    for vector in inputs:
        let_in, keep, new, let_out = np.split(w_in @ vector + b_in + w_state @ state + b_state, 4)
        cell = sigmoid(keep) * cell + sigmoid(let_in) * np.tanh(new)
        state = sigmoid(let_out) * np.tanh(cell)
        yield state


def test_equation_1_joins_the_forward_and_backward_state_of_each_word_whatever_the_padding():
    classifier = AttentionClassifier(["a", "b", "c"], num_styles=2, dim=3, layers=1)
    ids = classifier.encode([["a", "c", "b"], ["a"] * 5])
    vectors, weights = classifier.embedding(ids[0, :3]).detach().numpy(), classifier.lstm.state_dict()
    forward = list(lstm_by_hand(vectors, weights, ""))
    backward = list(lstm_by_hand(vectors[::-1], weights, "_reverse"))[::-1]
    hidden = classifier.hidden_states(ids)[0, :3].detach().numpy()
    assert hidden == approx(np.hstack([forward, backward]), abs=1e-6)


def test_equation_2_is_a_softmax_over_the_words_alone():
    hidden = torch.tensor([[[1.0, 0.0], [0.0, 1.0], [9.0, 9.0]]])
    projection, query = torch.tensor([[1.0, 2.0], [0.0, 1.0]]), torch.tensor([2.0, -1.0])
    first, second = math.exp(2 * math.tanh(1)), math.exp(2 * math.tanh(2) - math.tanh(1))
    weights = attention_weights(hidden, projection, query, torch.tensor([[False, False, True]]))
    assert weights[0].tolist() == approx([first / (first + second), second / (first + second), 0])


def test_equation_3_classifies_the_weighted_sum():
    hidden, attention = torch.tensor([[[4.0, 0.0], [0.0, 4.0]]]), torch.tensor([[0.25, 0.75]])
    output = torch.tensor([[1.0, 0.0], [1.0, 1.0], [0.0, -1.0]])
    assert style_logits(hidden, attention, output).tolist() == [[1, 4, -3]]  # c = (1, 3)


def test_equation_8_sums_the_negative_log_probabilities():
    logits = torch.tensor([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]]).log()
    assert masker_loss(logits, torch.tensor([1, 2])).item() == approx(-math.log(0.25 * 0.8))


THREE_STYLES = {
    "a": [["so", "bad"]] * 5 + [["so", "so"]],
    "b": [["so", "good"]] * 3 + [["bad"]],
    "c": [["bad", "!", "!", "!", "!"]],
}


def test_equation_4_divides_by_the_count_in_all_other_styles():
    markers = StyleDictionary.build(THREE_STYLES, max_ngram=2, threshold=1.9).markers
    # bad: (5 + 1) / (1 + 1 + 1); so: (7 + 1) / (3 + 1)
    assert markers["a"] == {("bad",): 2, ("so",): 2, ("so", "bad"): 6, ("so", "so"): 2}
    assert markers["c"] == {("bad", "!"): 2}  # punctuation alone is no marker
    assert StyleDictionary.build(THREE_STYLES, threshold=2, smoothing=0.5).markers["b"] == {("good",): 7}


def test_a_marker_must_score_above_the_threshold():
    assert StyleDictionary.build(THREE_STYLES, threshold=2).markers["a"] == {}


def test_the_automatic_threshold_keeps_the_strongest_markers_that_cover_a_small_share():
    own = [["best"]] * 50 + [["next"]] * 40 + [["weak"]] * 30 + [["the"]] * 880
    markers = StyleDictionary.build({"a": own, "b": [["the"]] * 1000}).markers
    assert markers == {"a": {("best",): 51, ("next",): 41}, "b": {}}


def test_words_of_a_larger_style_are_no_markers_just_for_its_size():
    assert StyleDictionary.build({"a": [["the"]] * 1000, "b": [["the"]] * 50}).markers == {"a": {}, "b": {}}


def test_an_emoji_can_be_a_marker():
    markers = StyleDictionary.build(
        {"a": [["so", "😡", "$"]] * 9, "b": [["so", "x"]] * 9}, threshold=3
    ).markers
    assert markers["a"] == {("😡",): 10}


def test_a_phrase_scores_each_of_its_words():
    dictionary = StyleDictionary({"a": {("not", "good"): 5.0, ("good",): 9.0}})
    assert dictionary.word_scores(["not", "not", "good"], "a") == [0, 5, 9]


def test_the_table_survives_saving_and_editing(tmp_path):
    path = tmp_path / "dictionary.tsv"
    markers = {"a": {("not", "good"): 5.5, ('"', "fresh", '"'): 4.0, ("did", "n't"): 3.0}, "b": {}}
    StyleDictionary(markers).save(path)
    assert path.read_text().startswith("style\tphrase\tscore\na\tnot good\t5.5\n")
    path.write_text(path.read_text() + '\nb\t"Top, notch"\t20\t\n')
    assert StyleDictionary.load(path, "ab").markers == {**markers, "b": {("top", ",", "notch"): 20}}


def test_a_table_from_a_spreadsheet_is_read_by_its_header(tmp_path):
    (tmp_path / "table").write_text("Score\tnote\tphrase\tstyle\n4\t\tDidn’t\ta\n5\tmine\tcafe\u0301\ta\n")
    markers = StyleDictionary.load(tmp_path / "table", "a", clitics=["n't"]).markers
    assert markers == {"a": {("did", "n't"): 4, ("café",): 5}}
    (tmp_path / "table").write_text("")
    with pytest.raises(InputError, match="is empty"):
        StyleDictionary.load(tmp_path / "table", "a")


@pytest.mark.parametrize(
    ("row", "cause"),
    [("a bad 3", "between tabs"), ("z\tbad\t3", "unknown style 'z'"), ("a\tbad\tnan", "positive number")],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    (tmp_path / "table").write_text(f"style\tphrase\tscore\n{row}\n")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        StyleDictionary.load(tmp_path / "table", "ab")


@pytest.mark.parametrize(
    ("masker", "ratios", "masked"),
    [
        ("attention", {0: 9}, [3, 7]),
        ("dictionary", {0: 9}, [0]),
        ("dictionary", {}, []),
        ("fusion", {}, [3, 7]),
        ("fusion", {0: 9}, [0, 3]),  # attention makes up the share
        ("fusion", {0: 9, 1: 9, 2: 9}, [0, 1, 2]),  # markers alone reach it
        ("fusion", {index: 4 + index for index in range(8)}, [3, 4, 5, 6, 7]),  # capped at half
    ],
)
def test_each_masker_masks_the_words_that_the_method_says(masker, ratios, masked):
    attention = np.array([0.01, 0.02, 0.03, 0.5, 0.04, 0.05, 0.06, 0.2, 0.045, 0.045])
    ratios = np.array([ratios.get(index, 0.0) for index in range(10)])
    flags = choose_masks(
        score_words(attention, ratios, masker), MaskerSettings(masker=masker, mask_share=0.2)
    )
    assert np.flatnonzero(flags).tolist() == masked


def test_masks_follow_the_given_style_and_skip_punctuation():
    dictionary = StyleDictionary({"a": {("x",): 5.0}, "b": {("y",): 5.0}})
    masker = Masker("ab", AttentionClassifier([], 2, 4, 1), dictionary, MaskerSettings())
    sentences = [["x", "y"], ["!", "word", "."], ["!"], []]
    assert [masks.flags for masks in masker.mask(sentences, [0] * 4)] == [[1, 0], [0, 1, 0], [0], []]
    assert masker.mask(sentences, [1] * 4)[0].flags == [0, 1]


def masked_by(masker, attention, ratios):
    ratios = np.array([ratios.get(index, 0.0) for index in range(len(attention))])
    settings = masker_settings("default", {"masker": masker})
    return np.flatnonzero(choose_masks(score_words(np.array(attention), ratios, masker), settings)).tolist()


def test_attention_mean_masks_the_words_above_the_mean_of_their_sentence():
    assert masked_by("attention-mean", [0.3, 0.1, 0.21, 0.19, 0.2, 0.2], {1: 99}) == [0, 2]


@pytest.mark.parametrize(
    ("ratios", "masked"),
    [({0: 20, 1: 20}, [0, 1]), ({}, [6]), ({0: 20, 1: 20, 2: 20}, [6])],
    ids=["markers", "no marker", "under five words left"],
)
def test_fusion_product_falls_back_on_attention(ratios, masked):
    assert masked_by("fusion-product", [0.1] * 6 + [0.4], ratios) == masked


def test_equation_6_of_mask_and_infill_weighs_a_ratio_by_the_probability_of_its_phrase():
    def chances(style, phrases):
        return [0.25 if phrase == ("lucky",) else 0.75 for phrase in phrases]

    sentences = {"a": [["bad", "lucky"]] * 7, "b": [["so", "so"]] * 7}
    assert StyleDictionary.build(sentences, threshold=3, chances=chances).markers["a"] == {("bad",): 6}


def test_only_the_best_markers_are_kept():
    markers = StyleDictionary.build(THREE_STYLES, max_ngram=2, threshold=1.9, max_markers=1).markers
    assert markers["a"] == {("so", "bad"): 6}


@pytest.mark.parametrize(
    ("text", "markers"), [("neg\tsoup\t9\n", {("soup",): 9}), ("style\tphrase\tscore\n", {})]
)
def test_a_dictionary_of_one_line_is_a_marker_unless_it_is_the_header(tmp_path, text, markers):
    (tmp_path / "dictionary.tsv").write_text(text)
    assert StyleDictionary.load(tmp_path / "dictionary.tsv", ["neg", "pos"]).markers["neg"] == markers
