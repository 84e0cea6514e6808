"""joint's formulas on tiny inputs, and the command with tiny random judges."""

import json
import math
import runpy
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import BIN, ENVIRONMENT, ROOT

from mask_transformer_plugin import InputError
from mask_transformer_plugin.evaluation.joint import features, judge
from mask_transformer_plugin.evaluation.joint.calibration import chance
from mask_transformer_plugin.evaluation.joint.encoder import Encoder, word_vectors
from mask_transformer_plugin.evaluation.joint.features import Features, JudgedText
from mask_transformer_plugin.evaluation.joint.language_model import LanguageModel, Surprisals
from mask_transformer_plugin.evaluation.joint.normalisation import clauses_of, normalise
from mask_transformer_plugin.evaluation.joint.regression import fit_logistic
from mask_transformer_plugin.evaluation.joint.style_probe import StyleProbe, WordCounts
from mask_transformer_plugin.nn.pretrained import load_pretrained

KEYS = ["joint", "joint_style", "joint_meaning", "joint_fluency"]
CPU = torch.device("cpu")
# A thousand words in each style, so the smoothing adds two to each count.
COUNTS = WordCounts({"neg": Counter(the=980, cold=18, soup=2), "pos": Counter(the=980, hot=18, soup=2)})


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["I didn’t go.", "i did n't go .", "i didn ' t go", "I  did n ' t go ."], "i didn't go."),
        (["It's $5 (well-made)!", "it 's $ _num_ ( well - made ) !"], "it's $5 (well-made)!"),
        (['He said "no", 4.50', "he said `` no '' , 4 . 50 ."], "he said no, 4.50."),
        (["很 好 吃 。", "很好吃。"], "很好吃。"),
        (["Schön, danke", "scho\u0308n , danke ."], "schön, danke."),
    ],
)
def test_case_and_tokenisation_are_normalised_away(spellings, expected):
    assert {normalise(text) for text in spellings} == {expected}


def test_clauses_end_at_punctuation_in_any_script():
    assert clauses_of("tasty, but 4.50... why?!") == ["tasty,", "but 4.50...", "why?!"]
    assert clauses_of("很好,太慢。") == ["很好,", "太慢。"]


def test_a_word_vector_is_the_direction_of_its_tokens():
    states = np.array([[3.0, 0], [0, 4], [0, 2]])
    vectors = word_vectors(states, [(0, 2), (2, 4), (5, 7)], [(0, 4), (5, 6), (6, 7)])
    np.testing.assert_allclose(vectors, [[0.6, 0.8], [0, 1], [0, 1]], rtol=1e-6)


def test_the_margin_is_over_the_likeliest_other_style():
    logits = np.array([1.0, 4, 3.25])
    assert features.style_margin(logits, 1) == pytest.approx(math.log(2))  # sinh(log 2) = 0.75
    assert features.style_margin(logits, 2) == pytest.approx(-math.log(2))


def test_residual_style_counts_only_kept_words_of_the_old_style():
    assert features.residual_style(["cold"], ["hot", "cold"], COUNTS, "neg", "pos") == pytest.approx(
        math.log(10)
    )
    assert features.residual_style(["hot", "cold"], ["hot"], COUNTS, "neg", "pos") == 0


def text(words, vectors=(), nats=()):
    return JudgedText(words.split(), np.array(vectors), np.zeros(2), Surprisals([], np.array(nats)))


def test_a_lost_word_weighs_by_its_rarity_unless_it_carries_the_old_style():
    source = text("cold soup", [[1, 0], [0, 1]])
    lost = [
        features.lost_detail(source, text(kept, [[0.6, 0.8]]), COUNTS, "neg", "pos")
        for kept in ("cold", "soup")
    ]
    discount = 1 + (math.log(10) / 1.5) ** 4
    assert lost == pytest.approx(
        [0.2 * math.log(400) ** 2 / 50, 0.4 * math.log(2000 / 19) ** 2 / 50 / discount]
    )


@pytest.mark.parametrize(("other", "expected"), [([0.6, 0.8], 0.7), ([-0.6, 0.8], 0.1)])
def test_similarity_is_the_log_of_the_cosine_with_a_floor(other, expected):
    source, output = (replace(text("soup"), content=np.array(vector)) for vector in ([1, 0], other))
    assert features.similarity(source, output) == pytest.approx(math.log(expected))


def test_the_likelihood_gain_discounts_rarity():
    gain = features.likelihood_gain(text("cold", nats=[4, 1]), text("hot soup", nats=[4, 5, 1]), COUNTS)
    assert gain == pytest.approx(math.asinh((0.7 * math.log(400) - 5) / 5))


def test_disruption_sums_only_the_rises_of_the_tokens_that_the_source_has():
    source, output = Surprisals([1, 2, 3], np.array([2, 2, 2])), Surprisals([1, 9, 3], np.array([1, 8, 5]))
    assert features.disruption(source, output) == pytest.approx(math.log(4))


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [("soup", "soup soup", 1), ("soup soup", "soup soup", 0), ("", "the the", 0)],
)
def test_repetition_is_of_content_words_and_beyond_the_source(source, output, expected):
    assert features.repetition(source.split(), output.split(), COUNTS) == expected


def test_content_is_centred_and_free_of_every_direction_between_styles():
    centroids = np.array([[1.0, 0, 1, 1], [0, 1, 1, 1], [0, 0, 1, 1]])
    probe = StyleProbe(["a", "b", "c"], np.zeros(0), np.zeros(0), centroids, COUNTS)
    np.testing.assert_allclose(probe.content(np.array([[7.0, -2, 4, 5]])), [0, 0, 0.6, 0.8], atol=1e-9)


def test_a_part_is_a_logistic_function_of_its_features():
    assert chance({"bias": -2, "margin": 2, "repetition": math.log(3)}, Features(*[1] * 8)) == pytest.approx(
        0.75
    )


@pytest.mark.parametrize(("balanced", "odds"), [(False, [1 / 4, 1]), (True, [1 / 2, 2])])
def test_logistic_regression_recovers_the_odds(balanced, odds):
    values, labels = np.array([[0.0]] * 5 + [[1]] * 4), np.array([0, 0, 0, 0, 1, 0, 0, 1, 1])
    weights, biases = fit_logistic(values, labels, penalty=0, balanced=balanced)
    logits = np.array([[0], [1]]) @ weights + biases
    assert np.exp(logits[:, 1] - logits[:, 0]) == pytest.approx(odds, rel=1e-3)


@pytest.fixture(scope="module")
def tiny_models(tiny_encoder, tmp_path_factory):
    """The folders of a random encoder and a random language model, which read 62 tokens at once."""
    import transformers

    encoder, language_model = tmp_path_factory.mktemp("encoder"), tmp_path_factory.mktemp("language-model")
    torch.manual_seed(0)
    transformers.BertModel(transformers.AutoConfig.from_pretrained(tiny_encoder)).save_pretrained(encoder)
    transformers.AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(encoder)
    config = transformers.GPT2Config(vocab_size=384, n_positions=64, n_embd=8, n_layer=1, n_head=1)
    transformers.GPT2LMHeadModel(config).save_pretrained(language_model)
    transformers.ByT5Tokenizer().save_pretrained(language_model)
    return str(encoder), str(language_model)


@pytest.fixture
def tiny_judges(tiny_models, monkeypatch):
    monkeypatch.setattr(judge, "ENCODER", tiny_models[0])
    monkeypatch.setattr(judge, "LANGUAGE_MODEL", tiny_models[1])


def test_surprisals_equal_the_models_own_loss_and_cover_a_long_text(tiny_models):
    loaded = load_pretrained(tiny_models[1], "AutoModelForCausalLM", kind="a judge", needed_by="this test")
    short, _, long = LanguageModel(loaded, CPU).surprisals(["hot", "hot soup", "hot " * 50])
    tokens = torch.tensor([loaded.tokenizer("\n hot", add_special_tokens=False)["input_ids"]])
    assert short.nats.mean() == pytest.approx(loaded.model(tokens, labels=tokens).loss.item(), rel=1e-5)
    assert len(long.tokens) == len(long.nats) == 201


def test_the_end_of_a_long_text_is_encoded(tiny_models):
    encoder = Encoder(
        load_pretrained(tiny_models[0], "AutoModel", kind="a judge", needed_by="this test"), CPU
    )
    first, second = encoder.encode(["the " * 200 + "a", "the " * 200 + "b"])
    assert np.linalg.norm(first.words, axis=1) == pytest.approx(np.ones(201), abs=1e-5)
    assert np.abs(first.means - second.means).max() > 1e-3


def test_no_text_is_read_twice_however_it_is_spelt(tiny_judges, toy_lines, monkeypatch):
    scorer = judge.JointJudge.load({style: toy_lines(style) for style in ("neg", "pos")})
    read = {"encode": [], "surprisals": []}

    def record(owner, name):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda self, texts: read[name].extend(texts) or method(self, texts))

    record(Encoder, "encode")
    record(LanguageModel, "surprisals")
    first = scorer.score(["cold soup ."] * 2, ["hot soup .", "hot soup"], "neg", "pos")
    second = scorer.score(["cold soup ."] * 4, ["Hot soup.", "Cold soup!", "...", "good soup"], "neg", "pos")
    assert read["encode"] == read["surprisals"] == ["cold soup.", "hot soup.", "good soup."]
    assert first[0] == first[1] == second[0] and second[1:3] == [(0, 1, 1), (0, 0, 0)]


def test_joint_is_the_mean_of_products_for_three_styles(
    command, tiny_judges, make_toy_corpus, write_files, toy_lines, monkeypatch
):
    corpus = make_toy_corpus(["neg", "odd", "pos"])
    outputs = write_files("out", {"test.neg.to-odd.txt": [*toy_lines("odd")[:2], toy_lines("neg")[2], ""]})
    biases = {"style": 0, "meaning": math.log(3), "fluency": math.log(4)}  # 0.5, 0.75 and 0.8
    monkeypatch.setattr(judge, "WEIGHTS", {part: {"bias": bias} for part, bias in biases.items()})
    line = ["evaluate", "--data", corpus, "--from", "neg", "--to", "odd", outputs]
    first = command(*line, "--json", joint=True)
    (record,) = first.records
    assert [record[key] for key in KEYS] == [15, 25, 62.5, 65]
    assert record["intervals"]["joint"] == [0, 30]
    assert record["judges"]["joint_style"]["by_style"] == {"neg": 100, "odd": 100, "pos": 100}
    assert "|joint:encoder" in record["signature"] and "knows only English" in record["notes"][0]
    again = command(*line, joint=True)
    assert "fitting joint's style probe" in first.err and "fitting" not in again.err
    assert "15.0 ±15.0" in again.out and "knows only English" in again.out


def test_no_joint_leaves_the_keys_null(command, toy_corpus, flipped):
    result = command("evaluate", "--data", toy_corpus, "--json", "--no-joint", flipped, joint=True)
    assert [result.records[0][key] for key in KEYS] == [None] * 4
    assert "joint" not in result.err + result.records[0]["signature"]


def test_without_the_extra_joint_is_null_and_one_line_says_how_to_get_it(
    command, toy_corpus, flipped, monkeypatch
):
    monkeypatch.setitem(sys.modules, "transformers", None)
    result = command("evaluate", "--data", toy_corpus, "--json", flipped, joint=True)
    (line,) = [line for line in result.err.splitlines() if "joint" in line]
    assert "pip install transformers" in line and "`pretrained` extra" in line
    assert result.records[0]["joint"] is None and result.records[0]["acc"] == 100


def test_offline_joint_is_null_and_one_line_says_why(command, toy_corpus, flipped, judge_cache, tmp_path):
    line = ["evaluate", "--data", toy_corpus, "--json", flipped]
    expected = command(*line).records
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    done = subprocess.run(
        [BIN / "mask-transformer", *line],
        env={**ENVIRONMENT, **offline, "MASK_TRANSFORMER_CACHE": str(judge_cache)},
        capture_output=True,
        text=True,
        check=True,
    )
    (warning,) = done.stderr.splitlines()
    assert warning.startswith(
        f"warning: joint is left out (--no-joint skips it): cannot download {judge.ENCODER}"
    )
    assert [json.loads(done.stdout)] == expected


@pytest.fixture
def fit_script(monkeypatch, toy_corpus, capsys):
    def run(rows):
        marks = toy_corpus.with_name("marks.jsonl")
        marks.write_text("".join(json.dumps(row) + "\n" for row in rows))
        monkeypatch.setattr(
            sys, "argv", ["fit_joint.py", "--corpora", str(toy_corpus.parent), f"corpus={marks}"]
        )
        runpy.run_path(ROOT / "scripts" / "fit_joint.py")["main"]()
        return capsys.readouterr().out.splitlines()

    return run


def test_the_fitting_script_learns_from_marks_of_valid_outputs_only(fit_script, tiny_judges):
    things = ["kettle", "ladder", "pillow", "bucket", "candle", "mirror"]
    rows = [
        {"source": f"the {thing} is very flimsy .", "output": f"the {thing} is very {word} ."}
        | {"source_style": "neg", "target_style": "pos", "split": "valid"}
        | dict.fromkeys(["style", "meaning", "fluency"], int(word != "dismal"))
        for thing in things
        for word in ("sturdy", "dismal")
    ]
    weights, counts, areas = fit_script(rows)
    assert json.loads(weights.removeprefix("WEIGHTS = "))["style"]["margin"] > 0
    assert counts == "12 rated and 12 constructed outputs" and "style 1.00" in areas
    with pytest.raises(InputError, match="row 1: only the valid split may be fitted to; got test"):
        fit_script([rows[0] | {"split": "test"}])
