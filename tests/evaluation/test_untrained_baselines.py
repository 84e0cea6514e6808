import pytest

from mask_transformer_plugin.evaluation.baselines import fill_template, split_markers
from mask_transformer_plugin.evaluation.retrieval import TfidfIndex
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.masking.dictionary import StyleDictionary


def test_retrieval_weighs_rare_words_and_normalises_length():
    index = TfidfIndex([["the", "a"], ["the", "b"], ["the"], ["kettle", "c", "d", "e"], ["kettle", "c"], []])
    # Weights: the 1.56, kettle and c 1.85, the rest 2.25. Dot products: 0.89, 0.89, 1.56, 0.83, 1.31, 0.
    assert index.nearest(["the", "kettle"]) == 2
    assert index.nearest(["the", "b", "kettle"]) == 1
    assert index.nearest(["kettle"]) == 4
    assert index.nearest(["unseen"]) == index.nearest([]) == 0
    assert TfidfIndex([["the", "x"], ["the", "y"], ["kettle", "x"]]).nearest(["the", "kettle"]) == 2


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("A Flimsy lid, very  dismal!", "A sturdy lid, truly superb!"),
        ("flimsy lid and flimsy base and flimsy spout", "sturdy lid and truly superb base and spout"),
        ("A dismal lid.", "A sturdy lid."),
        ("A lid.", "A lid."),
    ],
)
def test_a_template_takes_the_donors_markers_in_order(source, expected):
    neg = {("flimsy",): 9.0, ("very", "dismal"): 9.0, ("dismal",): 9.0}
    dictionary = StyleDictionary({"neg": neg, "pos": {("sturdy",): 9.0, ("truly", "superb"): 9.0}})
    donor = split_markers("So sturdy, and truly superb.", "pos", dictionary)
    assert donor.content == ["so", ",", "and", "."]
    assert fill_template(split_markers(source, "neg", dictionary), donor) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [("copy", "my flimsy ladder"), ("retrieve-only", "ladder sturdy"), ("template", "my sturdy ladder")],
)
def test_each_baseline_writes_its_outputs(command, write_files, tmp_path, name, expected):
    things = ["kettle", "ladder", "pillow", "bucket"]
    files = {
        "train.neg.txt": [f"{thing} flimsy" for thing in things],
        "train.pos.txt": [f"{thing} sturdy" for thing in things],
        "test.neg.txt": ["my flimsy ladder"],
    }
    command("baseline", name, "--data", write_files("corpus", files), "--out", tmp_path / "out")
    assert read_lines(tmp_path / "out" / "test.neg.txt") == [expected]


def test_three_styles_get_a_file_for_each_direction(command, make_toy_corpus, tmp_path):
    corpus, out = make_toy_corpus(["neg", "odd", "pos"]), tmp_path / "out"
    command("baseline", "retrieve-only", "--data", corpus, "--out", out)
    (record,) = command("evaluate", "--data", corpus, "--json", out).records
    assert (len(record["directions"]), record["acc"], record["copied"]) == (6, 100, 0)


def test_neither_the_corpus_nor_earlier_outputs_are_overwritten(command, toy_corpus, flipped, toy_lines):
    copy = ["baseline", "copy", "--data", toy_corpus, "--out"]
    assert "holds a corpus" in command(*copy, toy_corpus, "--overwrite", status=2).err
    assert "pass --overwrite" in command(*copy, flipped, status=2).err
    assert read_lines(flipped / "test.neg.txt") == toy_lines("pos")
    command(*copy, flipped, "--overwrite")
    assert read_lines(flipped / "test.neg.txt") == toy_lines("neg")
