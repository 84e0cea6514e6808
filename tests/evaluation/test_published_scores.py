"""Published outputs against figures from an independent scorer, and our estimator against lmplz.

The shipped model's scores are here too, so that one worker trains Yelp's judges for all.
"""

import csv
import json
from pathlib import Path

import pytest
from support import ROOT

from mask_transformer_plugin.evaluation.kneser_ney import estimate
from mask_transformer_plugin.files.input_file import read_lines

TOLERANCES = {"acc": {"abs": 1.5}, "ppl": {"rel": 0.02}}
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


@pytest.mark.parametrize(
    ("name", "judge", "trusted"), [("yelp", 96.1, True), ("imdb", 88.7, True), ("amazon", 66.2, False)]
)
def test_published_outputs_get_the_known_scores(real_corpora, write_files, command, name, judge, trusted):
    corpus = real_corpora / name
    table = csv.DictReader(read_lines(Path(__file__).with_name("published_scores.csv")))
    rows = [row for row in table if row.pop("corpus") == name]
    folders = {row["system"]: corpus / "outputs" / row["system"] for row in rows} | {"copy": corpus}
    if "human" in folders:
        files = {
            f"test.{style}.txt": read_lines(corpus / f"test.{style}.ref0.txt") for style in ("neg", "pos")
        }
        folders["human"] = write_files("human", files)

    systems = [f"{system}={folder}" for system, folder in folders.items()]
    result = command("evaluate", "--data", corpus, "--json", "--resamples", 0, *systems)

    for row, record in zip(rows, result.records, strict=True):
        assert record["system"] == row.pop("system")
        for metric, figure in row.items():
            if figure:
                expected = pytest.approx(float(figure), **TOLERANCES.get(metric, {"abs": 0.1}))
                assert record[metric] == expected, (record["system"], metric)
    assert result.records[0]["judges"]["acc"]["accuracy"] == pytest.approx(judge, abs=1.5)
    assert ("too low to trust" not in result.err) == trusted
    assert ("DeleteOnly/test.neg.txt, line 401: empty output" in result.err) == (name == "amazon")


def test_an_external_classifier_gives_the_known_accuracy(real_corpora, command):
    corpus = real_corpora / "yelp"
    outputs = corpus / "outputs" / "DualRL"
    (record,) = command("evaluate", "--data", corpus, "--json", "--classifier", SST2, outputs).records
    assert record["outside_acc"] == pytest.approx(85.9, abs=0.1)
    assert record["judges"]["outside_acc"]["accuracy"] == pytest.approx(100 - 7.3, abs=0.1)


def test_the_estimator_gives_lmplz_counts_discounts_and_sums(real_corpora):
    def words(name):
        return [line.split() for line in read_lines(real_corpora / "yelp" / name)]

    model, discounts = estimate(words("train.neg.txt") + words("train.pos.txt"), 5)

    assert [len(level.keys) for level in model.levels] == [9515, 290277, 846149, 1259131, 1397192]
    assert [" ".join(f"{discount:.6g}" for discount in order) for order in discounts] == [
        "0.265432 0.959462 1.76245",
        "0.690743 1.08594 1.47097",
        "0.806342 1.14241 1.41927",
        "0.881911 1.20851 1.42634",
        "0.913287 1.22159 1.35725",
    ]
    sums = [sum(model.log_probabilities(words(f"test.{style}.txt"))) for style in ("neg", "pos")]
    assert [f"{total:.2f}" for total in sums] == ["-10070.54", "-8459.78"]


def test_the_shipped_model_has_its_stored_scores(real_corpora, tmp_path, command):
    corpus = real_corpora / "yelp"
    for source, target in (("neg", "pos"), ("pos", "neg")):
        name, styles = f"test.{source}.txt", ["--from", source, "--to", target]
        command("transfer", "--model", "yelp", *styles, corpus / name, "--out", tmp_path / name)
    (record,) = command("evaluate", "--data", corpus, "--json", "--resamples", 0, tmp_path).records
    stored = {
        each["system"]: each for each in map(json.loads, read_lines(ROOT / "results/scores-yelp.jsonl"))
    }
    acc, self_bleu, ref_bleu = (stored["yelp"][name] for name in ("acc", "self_bleu", "ref_bleu"))
    assert record["acc"] == pytest.approx(acc, abs=1.0)  # fastText's judge differs between machines
    assert [record["self_bleu"], record["ref_bleu"]] == pytest.approx([self_bleu, ref_bleu], abs=0.2)
