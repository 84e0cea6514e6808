"""Documents, small and unbalanced corpora, and scripts without spaces."""

import logging
import random

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.corpus.corpus import Corpus
from mask_transformer_plugin.corpus.documents import LONGEST_SENTENCE, split_documents
from mask_transformer_plugin.data import preparation
from mask_transformer_plugin.text.words import split_words

MARKERS = {"cross": ["awful", "rude"], "glad": ["lovely", "kind"], "wary": ["dubious", "odd"]}


def documents(style, count, rng):
    """Each has three sentences without style, and one with."""
    for number in range(count):
        plain = [
            f"We came on day {rng.randrange(10**6)} by bus and sat down at a table by the door."
            for _ in "abc"
        ]
        yield "{}<br /><br />**Waiter** {} was {}! {}\n{}".format(
            plain[0], number, rng.choice(MARKERS[style]), *plain[1:]
        )


def test_documents_are_split_and_only_sentences_with_style_stay(caplog):
    caplog.set_level(logging.INFO)
    rng = random.Random(0)
    train = {style: [*documents(style, 60, rng), "Short. So it stays whole."] for style in MARKERS}
    others = {split: {"glad": list(documents("glad", 3, rng))} for split in ("valid", "test")}
    splits = split_documents(Corpus(tuple(MARKERS), {"train": train, **others})).splits
    for style, (short, *kept) in splits["train"].items():
        assert short == "Short. So it stays whole." and len(kept) == 60
        assert all(text.startswith("**Waiter**") and text[:-1].split()[-1] in MARKERS[style] for text in kept)
    assert len(splits["valid"]["glad"]) == 3 and splits["test"] == others["test"]
    assert "train, glad: split 60 documents into 240 distinct sentences, and left out 180" in caplog.text
    assert "hardly tell" not in caplog.text


def test_documents_with_random_labels_get_a_warning(caplog):
    rng = random.Random(0)
    train = {style: list(documents("glad", 200, rng)) for style in "ab"}
    split_documents(Corpus(("a", "b"), {"train": train}))
    assert "hardly tell their styles apart" in caplog.text


def test_an_endless_sentence_is_cut():
    train = {style: [f"{words[0]} and then more, " * 100] * 30 for style, words in MARKERS.items()}
    splits = split_documents(Corpus(tuple(MARKERS), {"train": train})).splits
    lengths = [len(split_words(text)) for texts in splits["train"].values() for text in texts]
    assert lengths and max(lengths) <= LONGEST_SENTENCE


def test_a_very_large_corpus_is_sampled_and_its_small_style_stays_whole(monkeypatch):
    monkeypatch.setattr(preparation, "_MOST_SENTENCES", 1000)
    sample = preparation._at_most({"large": list(map(str, range(9960))), "small": list("abcd" * 10)}, seed=1)
    assert [len(lines) for lines in sample.values()] == [996, 40]


def test_styles_that_cannot_be_told_apart_get_a_warning(corpus, tmp_path, command):
    lines = (corpus / "train.negative.txt").read_text().splitlines()
    for index, name in enumerate(("train.a", "train.b", "valid.a", "valid.b")):
        (tmp_path / f"{name}.txt").write_text("\n".join(lines[index::4]))
    small = ["--classifier-epochs", 2, "--ranker-dim", 8, "--ranker-epochs", 1]
    warnings = command("prepare", tmp_path, "--out", tmp_path / "out", *small).err
    assert "can hardly tell the styles apart" in warnings and "check the labels" in warnings
    assert "expect poor outputs" not in warnings


def test_an_unbalanced_table_of_a_thousand_chinese_sentences_gives_a_model(tmp_path, command):
    rng, verdicts = random.Random(0), {"差评": ["糟糕", "难吃"], "好评": ["美味", "可口"]}
    times, foods = ["今天", "昨晚", "周末", "早上", "中午"], ["面条", "饺子", "米饭", "豆腐", "烤鸭", "包子"]
    rows = [
        "".join([rng.choice(times), f"{rng.randrange(1, 60)}号桌的", rng.choice(foods)])
        + f"很{rng.choice(verdicts[style])}。,{style}"
        for style in ["差评"] * 750 + ["好评"] * 250
    ]
    (tmp_path / "reviews.csv").write_text("\n".join(["评论,标签", *rows]), encoding="utf-8")
    command("train", tmp_path / "reviews.csv", "--out", tmp_path / "model", "--updates", 80)
    (result,) = StyleTransfer.load(tmp_path / "model").transfer(
        ["今天7号桌的饺子很难吃。昨晚9号桌的豆腐很美味。"], "好评"
    )
    assert result.text.startswith("今天7号桌的饺子很") and result.text.endswith("。昨晚9号桌的豆腐很美味。")
    assert "难吃" not in result.text and " " not in result.text and not result.flagged
